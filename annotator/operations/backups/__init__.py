"""Backups, restores, and the copies made before a migration."""
