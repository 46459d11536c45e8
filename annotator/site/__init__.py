"""Settings, URLs, the tick and the commands that run them."""
