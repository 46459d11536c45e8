"""Settings, URLs, the Celery app, the tick and the commands that run them."""
