"""What users type: expressions, values with units, declared parameters and TOML files."""
