"""A throw-away site of several processes on 127.0.0.1, a crowd that works on it, and its faults."""
