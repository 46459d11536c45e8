"""Settings of the whole process that make models faster. Only entry points call these, never the library."""

import ctypes
import gc
import os
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h
_USUAL_TRIM_THRESHOLD, _USUAL_MMAP_MAX = 128 * 2**10, 2**16
KEPT_BYTES = 2**31 - 1


def set_torch_defaults() -> None:
    """Set what torch reads from the environment as it is imported, unless the user has."""
    # By default torch's threads spin for long while they wait for each other. On cores shared with a web
    # server or a second model, that makes everything many times slower.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    # oneDNN keeps a kernel for each shape of batch. A thousand of them, its default, pin gigabytes of the heap.
    os.environ.setdefault("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "64")
    os.environ.setdefault("LRU_CACHE_CAPACITY", "64")


def keep_freed_memory() -> None:
    """Keep freed memory in a process that trains.

    Each step frees its gradients and allocates them again. By default glibc hands such large blocks back to the
    system, and the page faults of getting them again cost a fifth of the step.
    """
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)


def return_freed_memory() -> None:
    """Undo `keep_freed_memory`, before work whose large blocks would not fit the gaps that training left."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, _USUAL_MMAP_MAX)
        libc.mallopt(_M_TRIM_THRESHOLD, _USUAL_TRIM_THRESHOLD)
        libc.malloc_trim(0)
