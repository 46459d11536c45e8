"""The worked project of docs/walkthrough.md: its texts, a script that plays its team, and its pictures."""
