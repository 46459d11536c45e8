"""A text with its entities as HTML. For reading only: offsets never come from it.

Pages allow no inline style, so a label's colour comes from its project's stylesheet, by a class made from its name.
"""

import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from django.utils.html import escape
from django.utils.safestring import SafeString

Entity = Mapping[str, Any]  # as in a record; `disputed` outlines it


def css_class(*names: str) -> str:
    """Name the class of a label, or of one value of a label's attribute."""
    return f"l{zlib.crc32(chr(0).join(names).encode()):x}"


def _caption(entity: Entity) -> str:
    label = entity["label"]
    attributes = "".join(
        f'<i class="{css_class(label, name, value)}">{escape(name)}={escape(value)}</i>'
        for name, value in (entity.get("attributes") or {}).items()
    )
    return f"<small>{escape(label)}</small>{attributes}"


def _plain(text: str, start: int, end: int, hit: tuple[int, int] | None) -> str:
    if hit is None or (first := max(hit[0], start)) >= (last := min(hit[1], end)):
        return escape(text[start:end])
    return f'{escape(text[start:first])}<b class="hit">{escape(text[first:last])}</b>{escape(text[last:end])}'


def _pieces(text: str, entities: Iterable[Entity], limit: int, hit: tuple[int, int] | None) -> Iterator[str]:
    """Nest entities that nest. One that crosses the end of another is cut there, since elements cannot cross."""
    at = 0
    opened: list[tuple[int, Entity]] = []

    def close_up_to(place: int) -> Iterator[str]:
        nonlocal at
        while opened and opened[-1][0] <= place:
            end, entity = opened.pop()
            yield f"{_plain(text, at, end, hit)}{_caption(entity)}</mark>"
            at = end

    for entity in sorted((e for e in entities if e["start"] < limit), key=lambda e: (e["start"], -e["end"])):
        yield from close_up_to(entity["start"])
        outline = " disputed" if entity.get("disputed") else ""
        yield f'{_plain(text, at, entity["start"], hit)}<mark class="{css_class(entity["label"])}{outline}">'
        at = entity["start"]
        opened.append((min(entity["end"], opened[-1][0]) if opened else entity["end"], entity))
    yield from close_up_to(len(text))
    yield _plain(text, at, limit, hit) + ("…" if len(text) > max(at, limit) else "")


def marked_html(record: Mapping[str, Any], limit: int, hit: tuple[int, int] | None = None) -> SafeString:
    """Write a record's categories, then its text up to a limit, with its entities and a search's hit marked."""
    categories = (
        f'<span class="category {css_class(name)}">{escape(name)}</span> '
        for name in record.get("categories", ())
    )
    return SafeString("".join([*categories, *_pieces(record["text"], record["entities"], limit, hit)]))
