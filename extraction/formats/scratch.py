"""Working on disk, so that memory stays flat however long the file is."""

import copyreg
import pickle
import sqlite3
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from itertools import groupby

from extraction.errors import Refused

# A bad line waits on disk among the good ones, and pickle cannot rebuild it by itself.
copyreg.pickle(Refused, lambda error: (Refused.from_json, (error.to_json(),)))


def scratch_database() -> "closing[sqlite3.Connection]":
    """Open a throwaway SQLite database. It spills to a temporary file, and is gone once closed."""
    return closing(sqlite3.connect("", check_same_thread=False))


def grouped[T](items: Iterable[T], key: Callable[[T], str | None]) -> Iterator[list[T]]:
    """Yield the items that share a key, in the order in which keys first appear."""
    with scratch_database() as db:
        db.execute("CREATE TABLE item (key, value)")
        db.executemany("INSERT INTO item VALUES (?, ?)", ((key(item), pickle.dumps(item)) for item in items))
        db.execute("CREATE INDEX by_key ON item (key)")
        first = "coalesce((SELECT min(rowid) FROM item AS other WHERE other.key = item.key), rowid)"
        rows = db.execute(f"SELECT {first}, value FROM item ORDER BY 1, rowid")
        for _first, group in groupby(rows, lambda row: row[0]):
            yield [pickle.loads(value) for _first, value in group]


class Spool[T]:
    """A list in a temporary file: add everything, then read it as often as needed."""

    def __init__(self) -> None:
        self._file, self._count = tempfile.TemporaryFile(), 0  # noqa: SIM115  # `close` does

    def add(self, item: T) -> None:
        """Keep one more item."""
        pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
        self._count += 1

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[T]:
        self._file.seek(0)
        return (pickle.load(self._file) for _ in range(self._count))

    def close(self) -> None:
        """Delete what was kept."""
        self._file.close()
