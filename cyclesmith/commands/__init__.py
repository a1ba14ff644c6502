"""The commands. Each is a thin call of a Python function, whose libraries load only when it runs."""
