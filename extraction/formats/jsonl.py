"""Our own format: one record a line. A JSON array of records is read too."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats.base import Format, Row, json_lines, read_json
from extraction.formats.losses import detailed
from extraction.formats.source import Source
from extraction.records import dump_record, parse_record
from extraction.spans import Example

_ = gettext_noop
_MAX_NOTES = 50


def recognise(source: Source) -> bool:
    """Say whether the source holds our own records."""
    # A broken JSON file must be reported as such, not taken for plain text.
    named = source.suffix in (".json", ".jsonl", ".ndjson")
    return named or bool(source.head_records) or source.opening.lstrip().startswith(('{"', "{'", "[{"))


def _looks_like_spans(value: Any) -> bool:
    if type(value) is not list or not value or type(value[0]) not in (list, dict):
        return False
    parts = value[0].values() if type(value[0]) is dict else value[0]
    return any(type(part) in (int, list) for part in parts) and any(type(part) is str for part in parts)


def parse(source: Source, row: Any) -> Example:
    """Read a record whose text may be under another name, with a word about entities that we cannot read."""
    if source.hints.column and type(row) is dict and source.hints.column in row:
        row["text"] = row.pop(source.hints.column)
    example = parse_record(row)
    for key in example.meta:
        if _looks_like_spans(row.get(key)) and len(source.notes) < _MAX_NOTES:
            message = _(
                "Lists that look like entities, kept as metadata only; name the field “entities” to import them"
            )
            source.notes[detailed(message, key)] += 1
    return example


def read(source: Source) -> Iterator[Row]:
    """Read our own records."""
    fields = {key: None for record in source.head_records for key in record if type(record[key]) is str}
    if fields and "text" not in fields:
        source.seen["columns"] = list(fields)[:50]
    return read_json(source, partial(parse, source))


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write our own records."""
    return json_lines(map(dump_record, examples))


FORMAT = Format("jsonl", "JSONL", recognise, read, write, "jsonl")
