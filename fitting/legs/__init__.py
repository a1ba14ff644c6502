"""The legs of a path: the curves that compete for each stretch, and the corners where they meet."""
