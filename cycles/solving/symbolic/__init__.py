"""The same plan followed in symbols. The numbers choose each branch and check each closed form."""
