"""Counting what a format cannot hold. A key is a message, and may have a detail after a tab."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from extraction.errors import gettext_noop
from extraction.spans import Example

_ = gettext_noop
OVERLAPS = _("Entities left out because they overlap a longer one")

_PARTS: dict[str, tuple[str, Callable[[Example], int]]] = {
    "id": (_("Ids left out"), lambda e: e.id is not None),
    "meta": (_("Documents whose metadata is left out"), lambda e: bool(e.meta)),
    "relations": (_("Relations left out"), lambda e: len(e.relations)),
    "attributes": (_("Attributes left out"), lambda e: sum(len(span.attributes) for span in e.entities)),
    "categories": (_("Categories left out"), lambda e: len(e.categories)),
    "authors": (_("Authors' own answers left out"), lambda e: len(e.annotations)),
    "unlabelled": (_("Unlabelled documents that will look labelled"), lambda e: not e.labelled),
    "split": (_("Dev set documents that are not marked as such"), lambda e: e.split == "dev"),
    "unknown": (
        _("Documents in which a label was never looked for, and will seem absent"),
        lambda e: bool(e.unknown_labels),
    ),
}


def holding(examples: Iterable[Example], lost: Counter[str], *held: str) -> Iterator[Example]:
    """Pass the examples on, and count what a format cannot hold."""
    dropped = [part for name, part in _PARTS.items() if name not in held]
    for example in examples:
        for what, count in dropped:
            if found := count(example):
                lost[what] += found
        yield example


def detailed(message: str, detail: str) -> str:
    """Attach a detail to a note's message."""
    return f"{message}\t{detail[:100]}".replace("\x00", "")


def describe(notes: Mapping[str, int]) -> list[dict[str, Any]]:
    """Write notes as JSON. `what` stays untranslated, so that a page can show it in its reader's language."""
    return [
        {"what": key.partition("\t")[0], "detail": key.partition("\t")[2], "count": count}
        for key, count in notes.items()
        if count
    ]


def note_lines(notes: Iterable[Mapping[str, Any]]) -> list[str]:
    """Write notes as lines of text."""
    return [f"{n['what']}{' (' + n['detail'] + ')' if n['detail'] else ''}: {n['count']}" for n in notes]
