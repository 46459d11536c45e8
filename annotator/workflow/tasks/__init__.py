"""The queue: who gets which task, drafts and submits."""
