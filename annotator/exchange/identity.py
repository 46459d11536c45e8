"""Which rows of a file are new. Identity is the user's id, or else the text's hash and occurrence number."""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from django.utils.translation import gettext_noop as _

from annotator.corpus.selectors import published
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.formats import Row
from extraction.spans import Example


@dataclass(slots=True)
class Entry:
    example: Example
    key: str
    gold: bool
    known: bool = False  # the project has it already


def _digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=10).hexdigest()


def _keyed(rows: Iterable[Row], split: str) -> Iterator[Entry | Refused]:
    occurrences: Counter[str] = Counter()
    keys: set[str] = set()
    for row in rows:
        if isinstance(row, Refused):
            yield row
            continue
        if row.id is None:
            digest = _digest(row.text)
            occurrences[digest] += 1
            key = f"{digest}-{occurrences[digest]}"
        else:
            key = str(row.id)
        if key in keys:
            yield Refused("repeated_id", _("The id %(id)s stands twice in this file."), id=key).at(
                line=row.line
            )
        else:
            keys.add(key)
            yield Entry(row, key, "gold" in (split, row.split))


def identify(project: Project, rows: Iterable[Row], split: str) -> Iterator[Entry | Refused]:
    for chunk in chunks(_keyed(rows, split), 500):
        keys = [entry.key for entry in chunk if isinstance(entry, Entry)]
        stored = {}
        for key, came_as_gold, its_split, text in (
            published(project).filter(key__in=keys).values_list("key", "came_as_gold", "split", "text")
        ):
            stored[key, came_as_gold] = stored[key, came_as_gold or its_split == "gold"] = text
        for entry in chunk:
            if isinstance(entry, Entry) and (entry.key, entry.gold) in stored:
                entry.known = True
                if stored[entry.key, entry.gold] != entry.example.text:
                    message = _(
                        "Conflict: the project has the id %(id)s with another text. Give the new text a new id."
                    )
                    yield Refused("id_conflict", message, id=entry.key).at(line=entry.example.line)
                    continue
            yield entry
