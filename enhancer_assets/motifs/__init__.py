"""Motif scanning, matching and enrichment."""
