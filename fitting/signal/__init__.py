"""A record before any leg is known: its noise, outliers, loops and work."""
