"""Agents: every one learns a `Policy` for a `Task` through the interface in `interface`."""
