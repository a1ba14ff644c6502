"""A solved cycle as a result: its tables, its working, its JSON and its diagrams."""
