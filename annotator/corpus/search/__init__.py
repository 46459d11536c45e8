"""Finding documents by their text, their labels or their metadata."""
