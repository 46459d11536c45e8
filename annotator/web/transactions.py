"""Long reads that see one state of the database, and hold up no writer."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, cast

from django.db import connection, transaction


@contextmanager
def _snapshot() -> Iterator[None]:
    if connection.vendor == "postgresql":
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
            yield
    else:
        with connection.cursor() as cursor:
            cursor.execute("BEGIN DEFERRED")  # atomic() would take the write lock
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")


@contextmanager
def one_moment() -> Iterator[None]:
    """Let the block read one state of the database. It must not write, but through `write_beside`."""
    if connection.in_atomic_block:  # the caller's transaction decides what is seen
        yield
        return
    with _snapshot():
        cast(Any, connection).in_one_moment = True
        try:
            yield
        finally:
            cast(Any, connection).in_one_moment = False


def write_beside[T](write: Callable[[], T]) -> T:
    """Run a short write, such as a job's progress. Inside `one_moment` it gets a connection of its own."""
    if not getattr(connection, "in_one_moment", False):
        return write()

    def in_its_thread() -> T:
        try:
            return write()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(in_its_thread).result()
