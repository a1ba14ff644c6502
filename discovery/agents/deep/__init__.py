"""Agents that train a neural network by gradient descent. They need the `deep` extra."""
