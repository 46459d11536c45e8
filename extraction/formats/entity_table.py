"""A CSV with an entity a row, for spreadsheets. A document's text is on its first row only."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, check_mention
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.tables.header import heading
from extraction.formats.tables.table import csv_rows
from extraction.records import parse_record
from extraction.spans import Example

_ = gettext_noop
COLUMNS = ["id", "entity", "label", "start", "end", "attributes", "context", "text"]
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "'", "＝", "＋", "－", "＠")
_CONTEXT = 20


def as_text(cell: Any) -> str:
    """Guard a cell. So that a spreadsheet shows `=1+1`, and does not work it out."""
    text = "" if cell is None else str(cell)
    return f"'{text}" if text.startswith(_FORMULA) or text.lstrip().startswith(_FORMULA) else text


def _plain(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def recognise(source: Source) -> bool:
    """Say whether the source holds a table with an entity a row."""
    return any(
        all(name in line.lower() for name in COLUMNS) and len(line) < 120 and "{" not in line
        for line in source.head[:10]
    )


def _parse(rows: list[dict[str, str]]) -> Example:
    text, entities = rows[0].get("text", ""), []
    for row in rows:
        if label := row.get("label", "").strip():
            if not all(re.fullmatch(r"\s*\d{1,18}\s*", row.get(side, "")) for side in ("start", "end")):
                raise Refused("wrong_type", _("“start” and “end” must be whole numbers."))
            entity: Record = {"start": int(row["start"]), "end": int(row["end"]), "label": label}
            check_mention(text, entity["start"], entity["end"], row.get("entity"))
            entities.append(entity | {"attributes": row.get("attributes", "").strip()})
    return parse_record({"id": rows[0].get("id") or None, "text": text, "entities": entities})


def read(source: Source) -> Iterator[Row]:
    """Read a table with an entity a row."""
    names: list[str] = []
    rows: list[dict[str, str]] = []
    first = 0
    for line, cells in csv_rows(source):
        if set(COLUMNS) <= set(map(heading, cells)):
            names = [heading(cell) for cell in cells]
        elif names:
            row = dict(zip(names, map(_plain, cells), strict=False))
            if rows and (row.get("text") or row.get("id") != rows[0].get("id")):
                yield attempt(first, _parse, rows)
                rows = []
            first = first if rows else line
            rows.append(row)
    if rows:
        yield attempt(first, _parse, rows)


def _rows(example: Example) -> Iterator[list[Any]]:
    text = example.text
    if not example.entities:
        yield [example.id, "", "", "", "", "", "", text]
    for number, span in enumerate(example.entities):
        attributes = orjson.dumps(span.attributes).decode() if span.attributes else ""
        context = text[max(span.start - _CONTEXT, 0) : span.end + _CONTEXT]
        entity = [text[span.start : span.end], span.label, span.start, span.end, attributes]
        yield [example.id, *entity, context, "" if number else text]


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write a table with an entity a row."""
    yield f"\ufeff{','.join(COLUMNS)}\r\n".encode()  # without the mark, Excel misreads UTF-8
    for example in holding(examples, lost, "id", "attributes"):
        out = io.StringIO()
        csv.writer(out).writerows(map(as_text, row) for row in _rows(example))
        yield out.getvalue().encode()


FORMAT = Format("entities-csv", _("CSV of entities"), recognise, read, write, "csv")
