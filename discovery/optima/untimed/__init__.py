"""The continuous optimum of an engine in which nothing takes time."""
