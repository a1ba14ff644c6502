"""An agent that searches periodic schedules of actions, on any environment."""
