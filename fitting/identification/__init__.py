"""Which gas a trace shows."""
