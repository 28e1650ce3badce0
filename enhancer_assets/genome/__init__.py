"""Intervals, sequence, signal, chromosome names and liftover. Intervals are 0-based and half-open."""
