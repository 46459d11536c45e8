"""Keeping freed memory in the process.

Each training step frees its gradients and allocates them again. By default glibc hands such large blocks back to
the system, and the page faults of getting them again cost a fifth of the step.
"""

import ctypes
import platform

_M_TRIM_THRESHOLD, _M_MMAP_MAX = -1, -4  # from malloc.h
KEPT_BYTES = 2**31 - 1


def keep_freed_memory() -> None:
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_MAX, 0)
        libc.mallopt(_M_TRIM_THRESHOLD, KEPT_BYTES)
