"""Results on disk: their folder, their files and the report."""
