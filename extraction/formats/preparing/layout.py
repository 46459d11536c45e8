"""A document's headings, list numbers and table rows. They stand in `meta.layout`, for the editor to draw."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

KEY = "layout"
KINDS = ("heading", "item", "row")
MAX_PARTS = 15_000  # more would pass the limit of a record's metadata
Part = dict[str, Any]  # kind, start and end; a heading also has its level


def _is_part(value: Any) -> bool:
    return (
        type(value) is dict
        and value.get("kind") in KINDS
        and type(value.get("start")) is type(value.get("end")) is int
    )


def parts_of(meta: Mapping[str, Any]) -> list[Part]:
    """List a document's parts. A user's own metadata of that name has none."""
    parts = meta.get(KEY)
    return parts if type(parts) is list and all(map(_is_part, parts)) else []


def with_parts(meta: Mapping[str, Any], parts: Iterable[Part]) -> dict[str, Any]:
    """Give metadata with these parts as its layout, less the empty ones."""
    kept = sorted(
        (part for part in parts if part["start"] < part["end"]), key=lambda p: (p["start"], p["kind"])
    )
    return {name: value for name, value in meta.items() if name != KEY} | ({KEY: kept} if kept else {})


def moved(meta: dict[str, Any], place: Callable[[int], int]) -> dict[str, Any]:
    """Give metadata with each part where `place` puts its start and end."""
    if not (parts := parts_of(meta)):
        return meta
    return with_parts(meta, (p | {"start": place(p["start"]), "end": place(p["end"])} for p in parts))


def of_passage(meta: dict[str, Any], start: int, end: int) -> dict[str, Any]:
    """Give the metadata of a passage, with its own share of the layout."""
    return moved(meta, lambda offset: min(max(offset, start), end) - start)


def of_whole(passages: Sequence[tuple[int, dict[str, Any]]]) -> dict[str, Any]:
    """Give a document's metadata from its passages' offsets and metadata. A part that was cut is one again."""
    parts: list[Part] = []
    last: dict[str, Part] = {}  # of each kind
    for offset, meta in passages:
        for part in parts_of(meta):
            kind, start, end = part["kind"], part["start"] + offset, part["end"] + offset
            if kind in last and last[kind]["end"] == start == offset:
                last[kind]["end"] = end
            else:
                last[kind] = part | {"start": start, "end": end}
                parts.append(last[kind])
    return with_parts(passages[0][1], parts) if parts else passages[0][1]
