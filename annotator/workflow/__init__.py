"""Tasks, batches and their gates."""
