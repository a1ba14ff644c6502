"""Laws that no list holds: the one that a user gives, and those that are found."""
