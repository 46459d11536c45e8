"""Scores, agreement and the arithmetic of acceptance."""
