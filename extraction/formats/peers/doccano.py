"""doccano's JSONL, in every shape that it has had."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats import jsonl
from extraction.formats.base import (
    Format,
    Record,
    Row,
    Survey,
    exclude_ends,
    json_lines,
    objects,
    offsets,
    position,
    read_json,
    surveyed,
)
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.units import Units
from extraction.records import expect
from extraction.spans import Example, flatten

_ = gettext_noop
_AS_UTF16 = _(
    "Documents with an emoji or a rare character, read in UTF-16 units as doccano's editor counts; check them"
)
_NO_OVERLAPS = _(
    "Overlapping entities: they are written, but doccano drops them from a project with categories"
)
_NOT_BOTH = _("Documents with categories: they are written, but a doccano project with relations has none")
_KEYS = ("entities", "label", "labels", "annotations")


def is_span(item: Any) -> bool:
    """Say whether this is `[start, end, label]`, or doccano's object."""
    return "start_offset" in item if type(item) is dict else type(item) is list and len(item) == 3


def _categories(row: Record) -> list[str] | None:
    """A project with spans has them under `cats`, and one without under `label`. They stay as metadata too."""
    for key in ("cats", "label"):
        names = row.get(key)
        if type(names) is list and (names or key == "cats") and all(type(name) is str for name in names):
            return names
    return None


def recognise(source: Source) -> bool:
    """Say whether the source holds doccano's JSONL."""
    items = source.items_under(*_KEYS)
    return any(map(is_span, items)) or any(
        "Comments" in record
        or (type(record.get("label")) is dict and type(record["label"].get("entities")) is list)
        or (not items and record.get("label") == [])
        or (all(type(item) is str for item in items) and _categories(record) is not None)
        for record in source.head_records
    )


def span_of(item: Any) -> Record:
    """Read a span. Of `[start, end, label]` or doccano's object."""
    if type(item) is list and len(item) == 3:
        return {"start": expect(item[0], int, "start"), "end": expect(item[1], int, "end"), "label": item[2]}
    if type(item) is not dict:
        raise Refused("wrong_type", _("An entity must be [start, end, label], or an object."))
    start, end = offsets(item, "start_offset", "end_offset")
    label = item.get("label")  # a number in doccano 1.0, whose files do not have the names
    return {"start": start, "end": end, "label": str(label) if type(label) is int else label}


def _take_spans(row: Record) -> list[Any] | None:
    """A list of strings holds no spans."""
    lists = [key for key in _KEYS if type(row.get(key)) is list and not any(type(i) is str for i in row[key])]
    return [item for key in lists for item in row.pop(key)] if lists else None


def _from_utf16(text: str, entities: list[Record], notes: Counter[str]) -> None:
    units = Units(text)
    edges = [(entity, side) for entity in entities for side in ("start", "end")]
    moved = [units.from_utf16(entity[side]) for entity, side in edges]
    if moved == [entity[side] for entity, side in edges]:
        return
    if min(moved) < 0:
        notes[_("Documents with an emoji or a rare character whose offsets only fit as code points")] += 1
        return
    notes[_AS_UTF16] += 1
    for (entity, side), offset in zip(edges, moved, strict=True):
        entity[side] = offset


def _parse(source: Source, row: Any) -> Example:
    if "text" not in expect(row, dict, "record") and "data" in row:
        row["text"] = row.pop("data")
    if source.hints.column in row:
        row["text"] = row.pop(source.hints.column)
    if "text" not in row:
        return jsonl.parse(source, row)  # which says so
    if type(row.get("label")) is dict:
        row |= row.pop("label")
    for key in ("id", "split"):
        if row.get(key) == "":
            del row[key]
    if comments := row.pop("Comments", None):
        row["comments"] = comments
    if (categories := _categories(row)) is not None:
        row["categories"] = categories
    items, links = _take_spans(row), objects(row.pop("relations", None), "relations")
    authors = [str(item.get("user", "")) if type(item) is dict else "" for item in items or []]
    entities = [span_of(item) for item in items or []]
    exclude_ends(entities, source)
    if entities and not source.hints.code_points:
        _from_utf16(expect(row.get("text"), str, "text"), entities, source.notes)
    places = {str(item.get("id")): n for n, item in enumerate(items or []) if type(item) is dict}
    row["relations"] = [
        {
            "head": position(places, r.get("from_id")),
            "tail": position(places, r.get("to_id")),
            "label": r.get("type"),
        }
        for r in links
    ]
    if any(authors):  # doccano 1.0 lists everyone's spans together
        row["annotations"] = [
            {
                "author": author,
                "entities": [e for e, by in zip(entities, authors, strict=True) if by == author],
            }
            for author in dict.fromkeys(authors)
        ]
    elif items is not None:
        row["entities"] = entities
    return jsonl.parse(source, row)


def read(source: Source) -> Iterator[Row]:
    """Read doccano's JSONL."""
    source.seen["doccano"] = True
    return read_json(source, partial(_parse, source))


def _record(example: Example, utf16: bool, survey: Survey, lost: Counter[str]) -> Record:
    # The same keys in every record: doccano fills a missing one with NaN, and then cannot store it.
    record: Record = {"id": "" if example.id is None else example.id, "text": example.text}
    record |= {"meta": example.meta, "split": example.split}
    if not example.labelled:
        lost[_("Suggestions left out")] += len(example.entities) + len(example.categories)
        return record
    names = [category.label for category in example.categories]
    if survey.categories and not survey.entities:
        return record | {"label": names}
    count = Units(example.text if utf16 else "").to_utf16
    spans = [(count(span.start), count(span.end), span.label) for span in example.entities]
    if survey.categories:
        record["cats"] = names
    if survey.categories and not survey.relations:
        lost[_NO_OVERLAPS] += len(spans) - len(flatten(example.entities))
    if survey.categories and survey.relations:
        lost[_NOT_BOTH] += bool(names)
    if not survey.relations:
        return record | {"entities" if survey.categories else "label": spans}
    record["entities"] = [
        {"id": n, "start_offset": start, "end_offset": end, "label": label}
        for n, (start, end, label) in enumerate(spans, 1)
    ]
    record["relations"] = [
        {"id": n, "from_id": r.head + 1, "to_id": r.tail + 1, "type": r.label}
        for n, r in enumerate(example.relations, 1)
    ]
    return record


def write(utf16: bool, examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write doccano's JSONL.

    doccano wants another shape for each kind of project, so all is seen first.
    """
    held = holding(examples, lost, "id", "meta", "relations", "categories", "unlabelled", "split")
    with surveyed(held) as (survey, again):
        yield from json_lines(_record(example, utf16, survey, lost) for example in again)


FORMAT = Format("doccano", "doccano", recognise, read, partial(write, True), "jsonl")
CODE_POINTS = Format(
    "doccano-code-points",
    _("doccano, in code points for scripts such as UIE's"),
    write=partial(write, False),
    extension="jsonl",
)
