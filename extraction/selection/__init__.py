"""Which texts are worth a person's time."""
