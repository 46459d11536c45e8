"""CMeEE: `start_idx` and `end_idx`. The end is included, unless the entity's wording shows otherwise (V2)."""

from collections.abc import Iterator
from typing import Any

from extraction.formats.base import Format, Record, Row, check_mention, objects, offsets, read_json
from extraction.formats.source import Source
from extraction.records import expect, parse_record
from extraction.spans import Example


def recognise(source: Source) -> bool:
    """Say whether the source holds CMeEE's JSON."""
    return any(type(entity) is dict and "start_idx" in entity for entity in source.items_under("entities"))


def _entity(text: str, row: Record) -> Record:
    start, end = offsets(row, "start_idx", "end_idx")
    if text[start:end] != row.get("entity"):
        end += 1
    check_mention(text, start, end, row.get("entity"))
    return {"start": start, "end": end, "label": row.get("type")}


def _parse(row: Any) -> Example:
    text = expect(expect(row, dict, "record").get("text"), str, "text")
    if "entities" in row:
        row["entities"] = [_entity(text, entity) for entity in objects(row["entities"], "entities")]
    return parse_record(row)


def read(source: Source) -> Iterator[Row]:
    """Read CMeEE's JSON."""
    return read_json(source, _parse)


FORMAT = Format("cmeee", "CMeEE", recognise, read)
