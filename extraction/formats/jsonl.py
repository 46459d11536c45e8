"""Our own format: one record a line. A JSON array of records is read too."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, exclude_ends, json_lines, read_json
from extraction.formats.source import Source
from extraction.formats.unread import name_entity_fields
from extraction.records import dump_record, expect, parse_record
from extraction.spans import Example

_ = gettext_noop
_ENTITY_FIELDS = {"start", "end", "label", "source", "confidence", "attributes", "attribute_confidence"}


def recognise(source: Source) -> bool:
    """Say whether the source holds our own records."""
    # A broken JSON file must be reported as such, not taken for plain text.
    named = source.suffix in (".json", ".jsonl", ".ndjson")
    return named or bool(source.head_records) or source.opening.lstrip().startswith(('{"', "{'", "[{"))


def parse(source: Source, row: Any) -> Example:
    """Read a record whose text may be under another name."""
    if source.hints.column and type(row) is dict and source.hints.column in row:
        row["text"] = row.pop(source.hints.column)
    if (
        type(row) is dict
        and "text" not in row
        and any(type(value) is list or str(value).startswith('{"') for value in row.values())
    ):
        message = _("The record has no “text”, and no list of entities was understood in: %(fields)s.")
        raise Refused("no_text", message, fields=", ".join(row)[:200]).at(field="text")
    return parse_record(row)


def _parse_own(source: Source, row: Any) -> Example:
    exclude_ends(expect(row, dict, "record").get("entities"), source)
    example = parse(source, row)
    for item in row.get("entities") or ():
        if not item.keys() <= _ENTITY_FIELDS:
            name_entity_fields(item, _ENTITY_FIELDS, example.text[item["start"] : item["end"]], source.notes)
    if example.labelled and row.get("entities") is None and not example.annotations:
        example.labelled = not source.marks_entities()  # it has categories alone
    return example


def read(source: Source) -> Iterator[Row]:
    """Read our own records."""
    fields = {key: None for record in source.head_records for key in record if type(record[key]) is str}
    if fields and "text" not in fields:
        source.seen["columns"] = list(fields)[:50]
    return read_json(source, partial(_parse_own, source))


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write our own records."""
    return json_lines(map(dump_record, examples))


FORMAT = Format("jsonl", "JSONL", recognise, read, write, "jsonl")
