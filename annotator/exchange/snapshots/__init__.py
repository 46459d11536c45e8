"""Numbered snapshots, with their data cards."""
