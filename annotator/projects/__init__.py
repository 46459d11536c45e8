"""Projects, members and permissions, labels and the audit log."""
