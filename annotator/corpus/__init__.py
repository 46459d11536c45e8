"""Documents, splits and the gold door, annotations and snapshots."""
