"""The rows of an XLSX file, as the user sees them.

This calls openpyxl's sheet parser itself: its read-only rows are padded up to the last styled cell, which may be in
column XFD, and know nothing of merged cells.
"""

import re
import warnings
from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats.losses import detailed
from extraction.formats.source import Source
from extraction.formats.tables.cell_formats import CHINESE_DATES, shown
from extraction.formats.tables.cells import Cells
from extraction.formats.zips import damaged, has_member

_ = gettext_noop
_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]{1,3})(\d{1,7}):[A-Z]{1,3}(\d{1,7})["']""")
_FIRST_CUSTOM_FORMAT = 164


class Merged(str):
    """The value of a merged cell, in a row below its first."""

    __slots__ = ()


def is_workbook(source: Source) -> bool:
    """Say whether the source is an Excel workbook."""
    return has_member(source, "xl/workbook.xml")


def _merged_cells(sheet: Any) -> dict[int, dict[int, int]]:
    """By first row and column, the last row. They are listed after the rows, so the bytes are searched first."""
    from openpyxl.utils import column_index_from_string

    found: dict[int, dict[int, int]] = defaultdict(dict)
    tail = b""
    with sheet._get_source() as file:
        for piece in iter(partial(file.read, 2**20), b""):
            for column, first, last in _MERGED.findall(tail + piece):
                found[int(first)][column_index_from_string(column.decode())] = int(last)
            tail = piece[-100:]
    return found


def _number_formats(workbook: Any) -> list[str]:
    """Each style's number format."""
    from openpyxl.styles.numbers import BUILTIN_FORMATS

    known = BUILTIN_FORMATS | CHINESE_DATES | dict(enumerate(workbook._number_formats, _FIRST_CUSTOM_FORMAT))
    return [known.get(style.numFmtId, "") for style in workbook._cell_styles]


def _filled_cells(sheet: Any) -> Iterator[tuple[int, dict[int, str]]]:
    from openpyxl.utils.escape import unescape
    from openpyxl.worksheet._reader import WorkSheetParser

    workbook = sheet.parent
    formats = dict(enumerate(_number_formats(workbook)))
    dates = {n for n, style in enumerate(workbook._cell_styles) if style.numFmtId in CHINESE_DATES}
    with sheet._get_source() as file:
        parser = WorkSheetParser(
            file,
            sheet._shared_strings,
            data_only=True,
            epoch=workbook.epoch,
            date_formats=dates.union(workbook._date_formats),
            timedelta_formats=workbook._timedelta_formats,
        )
        for number, cells in parser.parse():
            row = {}
            for cell in cells:
                if isinstance(value := cell["value"], str):
                    row[cell["column"]] = unescape(value)
                elif value is not None:
                    row[cell["column"]] = shown(value, formats.get(cell["style_id"], ""))
            yield number, {column: text for column, text in row.items() if text.strip()}


def _sheet_rows(source: Source, sheet: Any) -> Iterator[Cells]:
    stated = sheet.max_row or 0
    above: dict[int, tuple[int, Merged]] = {}  # by column: a merged cell's last row, and its value
    try:
        merged = _merged_cells(sheet)
        for number, cells in _filled_cells(sheet):
            source.progress = number / max(stated, number, 1)
            if cells:
                cells |= {column: value for column, (last, value) in above.items() if number <= last}
                above |= {
                    n: (last, Merged(cells[n])) for n, last in merged.pop(number, {}).items() if n in cells
                }
                yield number, [cells.get(column, "") for column in range(1, max(cells) + 1)]
    except Exception as error:  # as in `sheets`
        raise damaged(source) from error


def sheets(source: Source) -> Iterator[tuple[str, Iterator[Cells]]]:
    """Yield each sheet that is not hidden, with its name."""
    from openpyxl import load_workbook

    with source.path.open("rb") as file, warnings.catch_warnings(action="ignore"):
        try:
            workbook = load_workbook(file, read_only=True, data_only=True)
        except Exception as error:  # openpyxl lets through whatever its parsers raise
            raise damaged(source) from error
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                yield sheet.title, _sheet_rows(source, sheet)
            else:
                source.notes[detailed(_("Hidden sheets, passed over"), sheet.title)] = 1
