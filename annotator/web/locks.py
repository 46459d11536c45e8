"""Locks between the site's processes. Each ends with its holder, however that dies."""

import fcntl
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from django.conf import settings
from django.db import Error, connection


def _advisory(function: str, name: str) -> object:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(%s)", [zlib.crc32(f"quandian.{name}".encode())])
        return cursor.fetchone()[0]


@contextmanager
def only_one(name: str, *, wait: bool = True) -> Iterator[bool]:
    """Take a lock, and yield whether this process holds it, which without `wait` it may not."""
    if connection.vendor == "postgresql":
        acquired = _advisory("pg_advisory_lock" if wait else "pg_try_advisory_lock", name) is not False
        try:
            yield acquired
        finally:
            if acquired:
                with suppress(Error):  # then the connection is gone, and the lock with it
                    _advisory("pg_advisory_unlock", name)
        return
    with (settings.HOME / f"{name}.lock").open("a") as file:
        acquired = False
        with suppress(BlockingIOError):
            fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
            acquired = True
        yield acquired
