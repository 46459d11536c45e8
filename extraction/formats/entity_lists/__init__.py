"""Records with a list of entities, relations or events."""
