"""The API of projects and their labels."""
