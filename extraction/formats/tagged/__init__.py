"""Tokens with tags, and markup inside the text."""
