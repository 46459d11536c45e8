"""Imports: preview, check, write and undo."""
