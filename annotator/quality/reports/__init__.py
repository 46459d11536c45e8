"""The reports that a lead reads: agreement, people, the data's health, and their summary."""
