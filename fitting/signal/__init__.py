"""A record before any leg is known: its noise, glitches, runs, loops and work."""
