"""CSV, TSV and XLSX: a document a row. The other columns become its id and metadata."""

import csv
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice

import orjson

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, exclude_ends
from extraction.formats.cells import DELIMITERS, Cells, delimiter_of, is_workbook, sheets, text_rows
from extraction.formats.doccano import span_of
from extraction.formats.label_studio import entities_of
from extraction.formats.losses import detailed
from extraction.formats.source import Source
from extraction.formats.units import Units
from extraction.formats.unread import name_fields
from extraction.records import parse_record
from extraction.spans import Example
from extraction.text import fold

_ = gettext_noop
_TEXT_NAMES = ("text", "文本", "正文", "content", "内容", "文本内容", "sentence", "句子", "原文", "body")
_ID_NAMES = ("id", "编号")
_SPAN_NAMES = ("entities", "label", "labels", "spans")
_LOOKED_AT = 30  # rows in which the header is sought


def heading(cell: str) -> str:
    """Normalise a column's name."""
    return fold(cell).strip()


@dataclass(frozen=True)
class _Header:
    names: list[str]
    text: int
    line: int  # 0: the table has none


def _names_of(source: Source) -> tuple[str, ...]:
    return (heading(source.hints.column),) if source.hints.column else _TEXT_NAMES


def _named_header(source: Source, top: Sequence[Cells]) -> _Header | None:
    for line, row in top:
        headings = [heading(cell) for cell in row]
        if name := next((name for name in _names_of(source) if name in headings), None):
            return _Header([cell.strip() for cell in row], headings.index(name), line)
    return None


def _guessed_header(source: Source, top: Sequence[Cells]) -> _Header:
    """The text is in the column with the most of it, and the first full row is a header if it is short there."""
    width = max(len(row) for _line, row in top)
    column = max(range(width), key=lambda n: sum(len(row[n]) for _line, row in top if n < len(row)))
    filled = Counter(sum(map(bool, row)) for _line, row in top).most_common(1)[0][0]
    line, first = next((line, row) for line, row in top if sum(map(bool, row)) >= min(filled, 2))
    if named := source.hints.column:
        if not (named.isdecimal() and 0 < int(named) <= width):
            source.seen["columns"] = [cell.strip() for cell in first if cell.strip()]
            message = _("There is no column “%(name)s”. The first row has: %(known)s.")
            raise Refused("no_such_column", message, name=named, known=", ".join(first)[:200]).at(
                field="column"
            )
        column = int(named) - 1
    lengths = [len(row[column]) for number, row in top if number > line and column < len(row)]
    cell = first[column].strip() if column < len(first) else ""
    is_name = (
        bool(lengths and cell)
        and cell[-1] not in "。！？.!?"
        and len(cell) < min(30, sum(lengths) / len(lengths) * 0.6)
    )
    is_name = is_name or any(heading(name) in _ID_NAMES for name in first)
    if source.hints.headerless or not is_name or any(cell.strip().isdecimal() for cell in first[:1]):
        return _Header([""] * width, column, 0)
    source.notes[detailed(_("Rows taken as the header, though no column is named “text”"), cell)] += 1
    return _Header([cell.strip() for cell in first], column, line)


def _entities(text: str, cell: str) -> list[Record] | None:
    """Of a cell that holds JSON, as Label Studio's CSV does; None if it holds something else."""
    try:
        items = orjson.loads(cell)
    except orjson.JSONDecodeError:
        return None
    if type(items) is not list or not all(type(item) in (list, dict) for item in items):
        return None
    units = Units(text)
    entities: list[Record] = []
    for item in items:
        if type(item) is dict and "start" in item:
            entities += entities_of(text, item, units) if "labels" in item else [item]
        else:
            entities.append(span_of(item))
    return entities


def _parse(source: Source, header: _Header, row: list[str]) -> Example:
    if any(cell.strip() for cell in row[len(header.names) :]) and header.line:
        message = _(
            "The row has %(cells)s cells, but the header has %(columns)s. Put a text with commas in quotes."
        )
        raise Refused("too_many_cells", message, cells=len(row), columns=len(header.names))
    record: Record = {"text": row[header.text] if header.text < len(row) else "", "meta": {}}
    for number, cell in enumerate(row):
        name = header.names[number] if number < len(header.names) else ""
        if number == header.text or not cell.strip():
            continue
        if heading(name) in _ID_NAMES and "id" not in record:
            record["id"] = cell.strip()
        elif heading(name) in _SPAN_NAMES and (entities := _entities(record["text"], cell)) is not None:
            record["entities"] = entities
        else:
            key = name if name and name not in record["meta"] else f"column {number + 1}"
            record["meta"][key] = cell.strip()
    exclude_ends(record.get("entities"), source)
    example = parse_record(record)
    name_fields(example, source.notes)
    return example


def _read_rows(source: Source, rows: Iterator[Cells]) -> Iterator[Row]:
    if not (top := list(islice(rows, _LOOKED_AT))):
        return
    header = (not source.hints.headerless and _named_header(source, top)) or _guessed_header(source, top)
    unnamed = [""] * (header.text + 1 - len(header.names))  # the header may stop short of the text
    columns = [name or str(number) for number, name in enumerate([*header.names, *unnamed], 1)]
    source.seen |= {"columns": columns, "column": columns[header.text], "table": True}
    for line, row in chain(top, rows):
        if line < header.line:
            source.notes[_("Rows above the header, passed over")] += 1
        elif line > header.line and [cell.strip() for cell in row] != header.names:
            yield attempt(line, partial(_parse, source, header), row)


def _delimiter(source: Source) -> str | None:
    """A header that names the text column settles it, whatever commas the texts hold."""
    names = set(_names_of(source))
    for line in source.head[:_LOOKED_AT] if not source.hints.headerless else []:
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
        "\t" in line and set(_TEXT_NAMES) & set(map(heading, line.split("\t"))) for line in source.head[:3]
    )
    return source.suffix in (".csv", ".tsv") or headed


def read_csv(source: Source) -> Iterator[Row]:
    """Read a CSV file's texts, with their metadata."""
    return _read_rows(source, csv_rows(source))


def read_workbook(source: Source) -> Iterator[Row]:
    """Read an Excel workbook's texts, with their metadata."""
    if not is_workbook(source):
        raise Refused("not_a_workbook", _("%(name)s is not an XLSX workbook."), name=source.name)
    named = {
        name: bool(_named_header(source, list(islice(rows, _LOOKED_AT)))) for name, rows in sheets(source)
    }
    for name, rows in sheets(source):
        if named[name] or not any(named.values()):
            for row in _read_rows(source, rows):
                row.file = name if len(named) > 1 else ""
                yield row
        elif next(rows, None):
            source.notes[detailed(_("Sheets without a text column, passed over"), name)] += 1


CSV = Format("csv", "CSV, TSV", recognise_csv, read_csv)
XLSX = Format("xlsx", "Excel (XLSX)", is_workbook, read_workbook)
