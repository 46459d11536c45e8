"""The pages of projects and their labels."""
