"""The annotation page, and what it calls: tasks, drafts, skips and questions."""
