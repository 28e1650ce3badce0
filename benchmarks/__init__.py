"""Accuracy and speed, each measured beside its baseline in one run. `python -m benchmarks.<name> --help`."""
