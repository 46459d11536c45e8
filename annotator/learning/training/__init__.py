"""Retrains and method comparisons, which run the trainer as a subprocess."""
