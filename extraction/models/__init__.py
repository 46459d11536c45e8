"""The models. Nothing outside this package imports torch, and `recipes` and `card` do not either."""

import os

# By default torch's threads spin for long while they wait for each other. On cores shared with a web
# server or a second model, that makes everything many times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
