"""A CSV with an entity a row, for spreadsheets. A document's text and categories are on its first row only."""

import csv
import io
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import orjson

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, check_mention, objects, position
from extraction.formats.categories import as_cell, names_in
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.tables.cells import written_value
from extraction.formats.tables.header import heading
from extraction.formats.tables.table import csv_rows
from extraction.records import parse_record
from extraction.spans import Example

_ = gettext_noop
COLUMNS = ["id", "entity", "label", "start", "end", "attributes", "context", "text"]
_LATER_COLUMNS = ["relations", "categories"]  # which a file may lack
_FORMULA = ("=", "+", "-", "@", "\t", "\r", "\n", "'", "＝", "＋", "－", "＠")
_CONTEXT = 20


def as_text(cell: Any) -> str:
    """Guard a cell. So that a spreadsheet shows `=1+1`, and does not work it out."""
    text = "" if cell is None else str(cell)
    return f"'{text}" if text.startswith(_FORMULA) or text.lstrip().startswith(_FORMULA) else text


def csv_lines(rows: Iterable[Iterable[Any]]) -> bytes:
    """Write rows for a spreadsheet."""
    out = io.StringIO()
    csv.writer(out).writerows(map(as_text, row) for row in rows)
    return out.getvalue().encode()


def _plain(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell


def recognise(source: Source) -> bool:
    """Say whether the source holds a table with an entity a row."""
    return any(
        all(name in line.lower() for name in COLUMNS) and len(line) < 160 and "{" not in line
        for line in source.head[:10]
    )


def _place(entity: Record) -> str:
    return f"{entity.get('label')} {entity.get('start')}–{entity.get('end')}"


def _parse(rows: list[dict[str, str]]) -> Example:
    text, links = rows[0].get("text", ""), []
    entities: list[Record] = []
    for row in rows:
        if label := row.get("label", "").strip():
            if not all(re.fullmatch(r"\s*\d{1,18}\s*", row.get(side, "")) for side in ("start", "end")):
                raise Refused("wrong_type", _("“start” and “end” must be whole numbers."))
            entity: Record = {"start": int(row["start"]), "end": int(row["end"]), "label": label}
            check_mention(text, entity["start"], entity["end"], row.get("entity"))
            cell = row.get("relations", "").strip()
            listed = objects(cell if (value := written_value(cell)) is None else value, "relations")
            links += [(len(entities), link) for link in listed]
            entities.append(entity | {"attributes": row.get("attributes", "").strip()})
    places = {_place(entity): number for number, entity in enumerate(entities)}
    relations = [
        {"head": head, "tail": position(places, _place(link)), "label": link.get("relation")}
        for head, link in links
    ]
    record = {"id": rows[0].get("id") or None, "text": text, "entities": entities, "relations": relations}
    return parse_record(record | {"categories": names_in(rows[0].get("categories"))})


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


def _json(value: Any) -> str:
    return orjson.dumps(value).decode() if value else ""


def _rows(example: Example) -> Iterator[list[Any]]:
    text, categories = example.text, as_cell([category.label for category in example.categories])
    links = defaultdict(list)  # a relation stands in its head's row
    for link in example.relations:
        tail = example.entities[link.tail]
        place = {"label": tail.label, "start": tail.start, "end": tail.end}
        links[link.head].append({"relation": link.label, "entity": text[tail.start : tail.end]} | place)
    if not example.entities:
        yield [example.id, "", "", "", "", "", "", text, "", categories]
    for number, span in enumerate(example.entities):
        context = text[max(span.start - _CONTEXT, 0) : span.end + _CONTEXT]
        entity = [text[span.start : span.end], span.label, span.start, span.end, _json(span.attributes)]
        yield [
            example.id,
            *entity,
            context,
            "" if number else text,
            _json(links[number]),
            "" if number else categories,
        ]


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write a table with an entity a row."""
    yield f"\ufeff{','.join(COLUMNS + _LATER_COLUMNS)}\r\n".encode()  # without the mark, Excel misreads UTF-8
    for example in holding(examples, lost, "id", "attributes", "relations", "categories"):
        yield csv_lines(_rows(example))


FORMAT = Format("entities-csv", _("CSV of entities"), recognise, read, write, "csv")
