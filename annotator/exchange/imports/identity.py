"""Which rows of a file are new. Identity is the user's id, or else the text's hash and occurrence number."""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.formats import Row
from extraction.formats.base import located
from extraction.formats.scratch import scratch_database
from extraction.spans import Example

# Characters, with 200 for each row. Short, so that a submit never waits long for the database.
_CHUNK = 200_000


@dataclass(slots=True)
class Entry:
    example: Example
    key: str
    gold: bool
    known: int | None = None  # the document that the project has for it already


def in_chunks[T: Entry | Refused](rows: Iterable[T]) -> Iterator[list[T]]:
    """Group entries into chunks that are quick to write."""
    return chunks(rows, _CHUNK, lambda row: 200 + (len(row.example.text) if isinstance(row, Entry) else 0))


def _is_new(seen: sqlite3.Connection, key: str) -> bool:
    return bool(seen.execute("INSERT OR IGNORE INTO seen VALUES (?, 1)", (key,)).rowcount)


def _key_of_text(seen: sqlite3.Connection, text: str) -> str:
    digest = hashlib.blake2b(text.encode(), digest_size=10).hexdigest()
    key = first = f"{digest}-1"
    while not _is_new(seen, key):
        seen.execute("UPDATE seen SET count = count + 1 WHERE key = ?", (first,))
        key = f"{digest}-{seen.execute('SELECT count FROM seen WHERE key = ?', (first,)).fetchone()[0]}"
    return key


def _keyed(rows: Iterable[Row], split: str) -> Iterator[Entry | Refused]:
    with scratch_database() as seen:
        seen.execute("CREATE TABLE seen (key TEXT PRIMARY KEY, count) WITHOUT ROWID")
        for row in rows:
            if isinstance(row, Refused):
                yield row
            elif row.id is None or _is_new(seen, str(row.id)):
                key = _key_of_text(seen, row.text) if row.id is None else str(row.id)
                yield Entry(row, key, "gold" in (split, row.split))
            else:
                yield located(
                    Refused("repeated_id", _("The id %(id)s stands twice in this file."), id=str(row.id)), row
                )


def _stored(project: Project, keys: list[str]) -> dict[tuple[str, bool], tuple[int, str]]:
    stored = {}
    found = Document.objects.filter(project=project, key__in=keys, origin__published=True)
    for pk, key, came_as_gold, split, text in found.values_list("id", "key", "came_as_gold", "split", "text"):
        stored[key, came_as_gold] = stored[key, came_as_gold or split == "gold"] = pk, text
    return stored


def identify(project: Project, rows: Iterable[Row], split: str) -> Iterator[Entry | Refused]:
    """Give each row its key, and the document that the project already has for it."""
    has_documents = project.documents.exists()
    for chunk in in_chunks(_keyed(rows, split)):
        stored = _stored(project, [e.key for e in chunk if isinstance(e, Entry)]) if has_documents else {}
        for entry in chunk:
            if isinstance(entry, Entry) and (entry.key, entry.gold) in stored:
                entry.known, text = stored[entry.key, entry.gold]
                if text != entry.example.text:
                    message = _(
                        "Conflict: the project has the id %(id)s with another text. Give the new text a new id."
                    )
                    yield located(Refused("id_conflict", message, id=entry.key), entry.example)
                    continue
            yield entry
