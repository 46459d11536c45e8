"""Reports for leads: agreement, people, the gold set, and errors in accepted work."""
