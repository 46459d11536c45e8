"""Running a site: backups, pruning, status and metrics, accounts over time, and the audit log."""
