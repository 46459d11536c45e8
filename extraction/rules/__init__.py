"""Dictionaries and patterns that suggest entities."""
