"""The one gas that serves a trace, and the samples as its states."""
