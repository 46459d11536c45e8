"""Offsets that stand apart from their text."""
