"""Dictionaries and patterns, and stored suggestions."""
