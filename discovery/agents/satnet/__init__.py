"""SATNet, a differentiable MAXSAT layer, and the deep Q-networks that use it."""
