"""Scripts for building and maintaining Quandian."""
