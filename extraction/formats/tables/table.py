"""CSV, TSV and XLSX: a document a row. The other columns become its id and metadata."""

import csv
import re
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, by_author, exclude_ends, signed
from extraction.formats.categories import column_in, from_column
from extraction.formats.losses import detailed
from extraction.formats.peers.doccano import is_span, span_of
from extraction.formats.peers.label_studio import BOOKKEEPING, entities_of
from extraction.formats.source import Source
from extraction.formats.tables.cells import DELIMITERS, Cells, delimiter_of, text_rows, written_value
from extraction.formats.tables.header import (
    LOOKED_AT,
    TEXT_NAMES,
    Header,
    header_of,
    heading,
    rank_of,
    text_names,
)
from extraction.formats.tables.workbook import Merged, is_workbook, sheets
from extraction.formats.units import Units
from extraction.formats.unread import name_fields
from extraction.records import parse_record
from extraction.spans import Example

_ = gettext_noop
_SPAN_NAMES = ("entities", "label", "labels", "spans")


def _entities(text: str, cell: str) -> list[Record] | None:
    """Of a cell that holds a list, as Label Studio and pandas write it; None if it holds something else."""
    items = written_value(cell)
    if type(items) is not list or not all(type(item) in (list, dict) for item in items):
        return None
    units = Units(text)
    entities: list[Record] = []
    for item in items:
        if type(item) is dict and "start" in item:
            entities += entities_of(text, item, units) if "labels" in item else [item]
        elif is_span(item):
            entities.append(span_of(item))
        else:
            return None
    return entities


def _as_key(name: str) -> str:
    """A spreadsheet's user may have made `annotation_id` into `Annotation ID`."""
    return re.sub("[ _-]+", "_", heading(name)).replace("annotationid", "annotation_id")


def _is_label_studios(header: Header) -> bool:
    """Its CSV repeats a task for each annotator."""
    return {"annotation_id", "annotator"} <= set(map(_as_key, header.names))


def _parse(source: Source, header: Header, signs: bool, row: list[str]) -> Example:
    if any(cell.strip() for cell in row[len(header.names) :]) and header.line and source.suffix != ".xlsx":
        message = _(
            "The row has %(cells)s cells, but the header has %(columns)s. Put a text with commas in quotes."
        )
        raise Refused("too_many_cells", message, cells=len(row), columns=len(header.names))
    record: Record = {"text": row[header.text] if header.text < len(row) else "", "meta": {}}
    for number, cell in enumerate(row):
        name = header.names[number] if number < len(header.names) else ""
        if number == header.text or not cell.strip():
            continue
        if number == header.id:
            record["id"] = cell.strip()
        elif (heading(name) in _SPAN_NAMES or '"labels"' in cell) and (
            entities := _entities(record["text"], cell)
        ) is not None:
            record["entities"] = record.get("entities", []) + entities
        else:
            key = name if name and name not in record["meta"] else f"column {number + 1}"
            record["meta"][key] = cell.strip()
    exclude_ends(record.get("entities"), source)
    author = None
    if signs:
        own = [name for name in record["meta"] if _as_key(name) in (*BOOKKEEPING, "annotator")]
        kept = {_as_key(name): record["meta"].pop(name) for name in own}
        if "annotation_id" in kept:
            record.setdefault("entities", [])
        author = kept.get("annotator")
    example = parse_record(record)
    name_fields(example, source.notes)
    return signed(example, author)


def _read_rows(source: Source, rows: Iterator[Cells]) -> Iterator[Row]:
    if not (top := list(islice(rows, LOOKED_AT))):
        return
    header = header_of(source, top)
    found = from_column(_parsed(source, header, chain(top, rows)), source, column_in(source, header))
    yield from by_author(found, source.notes) if _is_label_studios(header) else found


def _parsed(source: Source, header: Header, rows: Iterator[Cells]) -> Iterator[Row]:
    parse = partial(_parse, source, header, _is_label_studios(header))
    for line, row in rows:
        if line < header.line:
            source.notes[_("Rows above the header, passed over")] += 1
        elif header.text < len(row) and isinstance(row[header.text], Merged):
            source.notes[_("Rows whose text is merged with the row above, passed over")] += 1
        elif line > header.line and [cell.strip() for cell in row] != header.names:
            yield attempt(line, parse, row)


def _delimiter(source: Source) -> str | None:
    """A header that names the text column settles it, whatever commas the texts hold."""
    names = set(text_names(source))
    for line in source.head[:LOOKED_AT] if not source.hints.headerless else []:
        cut = {d: next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in DELIMITERS}
        if named := [d for d, cells in cut.items() if names.intersection(map(heading, cells))]:
            best = max(named, key=lambda d: len(cut[d]))
            return best if len(cut[best]) > 1 else None
    return delimiter_of(source)


def csv_rows(source: Source) -> Iterator[Cells]:
    """Cut a CSV file into cells."""
    return text_rows(source, _delimiter(source))


def recognise_csv(source: Source) -> bool:
    """Say whether the source is a table of text."""
    # Excel's "Unicode Text" is a TSV named .txt.
    headed = any(
        "\t" in line and set(TEXT_NAMES) & set(map(heading, line.split("\t"))) for line in source.head[:3]
    )
    return source.suffix in (".csv", ".tsv") or headed


def read_csv(source: Source) -> Iterator[Row]:
    """Read a CSV file's texts, with their metadata."""
    return _read_rows(source, csv_rows(source))


def read_workbook(source: Source) -> Iterator[Row]:
    """Read an Excel workbook's texts, with their metadata."""
    if not is_workbook(source):
        raise Refused("not_a_workbook", _("%(name)s is not an XLSX workbook."), name=source.name)
    ranks = {name: rank_of(source, list(islice(rows, LOOKED_AT))) for name, rows in sheets(source)}
    for name, rows in sheets(source):
        if ranks[name] == max(ranks.values()):
            for row in _read_rows(source, rows):
                row.file = name if len(ranks) > 1 else ""
                yield row
        elif next(rows, None):
            source.notes[detailed(_("Sheets without a text column, passed over"), name)] += 1


CSV = Format("csv", "CSV, TSV", recognise_csv, read_csv)
XLSX = Format("xlsx", "Excel (XLSX)", is_workbook, read_workbook)
