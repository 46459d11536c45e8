"""Active learning: suggestions, and choosing what people should label next."""
