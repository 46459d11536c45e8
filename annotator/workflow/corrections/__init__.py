"""Changes to submitted work: what a spot check corrected, appeals, and a lead's fixes."""
