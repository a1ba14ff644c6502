"""The continuous optimum of an engine whose strokes take time, and the bounds on it."""
