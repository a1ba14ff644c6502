"""From a description to a plan, from the plan to numbers, and from both to formulas."""
