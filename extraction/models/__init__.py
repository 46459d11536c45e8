"""The models. Nothing outside this package imports torch, and `recipes` and `card` do not either."""

import os

# By default torch's threads spin for long while they wait for each other. On cores shared with a web
# server or a second model, that makes everything many times slower.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
# oneDNN keeps a kernel for each shape of batch. A thousand of them, its default, pin gigabytes of the heap.
os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
os.environ.setdefault("LRU_CACHE_CAPACITY", "64")
