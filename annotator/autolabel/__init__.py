"""Machine batches: a model labels what it is surest of, and a checked sample proves its error rate."""
