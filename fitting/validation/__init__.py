"""A fit against the laws of thermodynamics, and against the theory of its own cycle."""
