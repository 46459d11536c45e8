"""Batches: how they are made, their rounds, their gates and their state machine."""
