"""The models. Nothing outside this package imports torch."""
