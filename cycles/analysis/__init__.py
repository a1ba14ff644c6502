"""Questions about a cycle as its values vary."""
