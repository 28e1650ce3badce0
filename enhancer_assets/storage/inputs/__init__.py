"""A study's input files: found or fetched, placed on its genome, parsed once, and loaded for an analysis."""
