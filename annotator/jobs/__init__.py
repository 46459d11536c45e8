"""Job rows, claims and heartbeats."""
