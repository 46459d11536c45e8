"""Model versions: their scores, their thresholds, and which one serves."""
