"""Genetic algorithms that evolve one-layer networks, each of which is a list of seeds."""
