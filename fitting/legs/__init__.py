"""The legs of a trace: where they meet, which process each follows, and its equation."""
