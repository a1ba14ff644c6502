"""Algebra that knows the shapes in which thermodynamics comes, and so always ends quickly."""
