"""Retrains, model versions, feedback and predict."""
