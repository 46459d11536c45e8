"""The rows of a CSV or TSV file, as strings."""

import ast
import csv
import re
import warnings
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import orjson

from extraction.errors import Refused, gettext_noop
from extraction.formats.source import MAX_LINE, Source

_ = gettext_noop
Cells = tuple[int, list[str]]  # a row that is not blank, with its number
DELIMITERS = ",\t;|"
_NO_DELIMITER = "\x1f"

csv.field_size_limit(MAX_LINE)


def written_value(cell: str) -> Any:
    """Read a list or an object that a cell spells out, in JSON or as pandas writes it. None if it holds neither."""
    if (cell := cell.strip()).startswith(("[", "{")) and cell.endswith(("]", "}")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(cell)
        with (
            suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            warnings.catch_warnings(action="ignore"),
        ):
            # NumPy puts no commas between strings, and Python would join them. Through JSON, tuples become lists.
            return orjson.loads(orjson.dumps(ast.literal_eval(re.sub(r"(?<=[^\s,\[]')\s+'", ", '", cell))))
    return None


def delimiter_of(source: Source) -> str:
    """Find a table's delimiter. The one that cuts most of the first rows into the same number of cells."""
    if stated := re.match(r'"?sep=(.)"?\n', source.opening):
        return stated[1]
    sample = source.opening.splitlines(keepends=True)

    def fit(delimiter: str) -> tuple[bool, int, int]:
        filled = (
            row for row in csv.reader(sample, delimiter=delimiter) if "".join(row).strip(DELIMITERS + " ")
        )
        rows = list(islice(filled, 50))
        widths = Counter(len(row) for row in rows if len(row) > 1)
        count, width = max(((count, width) for width, count in widths.items()), default=(0, 1))
        # A lone heading above texts that happen to have commas is a table of one column.
        headed = any(len(row) == width and all(len(cell) < 30 for cell in row) for row in rows[:10])
        return count * 2 > len(rows) or (headed and count > 1 and len(rows[-1]) == width), count, width

    fits = {delimiter: fit(delimiter) for delimiter in DELIMITERS}
    best = max(fits, key=fits.__getitem__)
    return best if fits[best][0] else _NO_DELIMITER


def _quoting(source: Source, delimiter: str) -> Any:
    """Excel quotes cells in a TSV and scripts do not; there, one opening quote would swallow the rows after it."""
    if delimiter == "\t" or source.suffix == ".tsv":
        try:
            deque(islice(csv.reader(source.raw_lines(), delimiter=delimiter, strict=True), source.limit), 0)
        except csv.Error:
            return csv.QUOTE_NONE
    return csv.QUOTE_MINIMAL


def text_rows(source: Source, delimiter: str | None) -> Iterator[Cells]:
    """Cut a text table into cells. With no delimiter, each row is one cell."""
    delimiter = delimiter or _NO_DELIMITER
    # Typed by hand as `id, text`: then the blank belongs to the separator.
    first = next((line for line in source.head if delimiter in line), "")
    spaced = bool(first) and first.count(delimiter) == first.count(f"{delimiter} ")
    quoting = _quoting(source, delimiter)
    reader = csv.reader(
        source.raw_lines(), delimiter=delimiter, quoting=quoting, skipinitialspace=spaced, strict=True
    )
    line = 1
    try:
        for row in reader:
            if any(cell.strip() for cell in row) and not (line == 1 and row[0].startswith("sep=")):
                yield line, row
            line = reader.line_num + 1
    except csv.Error as error:
        message = _("A quotation mark is not closed, or stands inside a quoted cell. Write it there as two.")
        raise Refused("bad_quotes", message).at(line=line) from error
