"""Reports as CSV downloads."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpResponse


def _as_text(cell: Any) -> Any:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip()[:1] in tuple("=+-@") else cell


def csv_download(name: str, rows: Iterable[Sequence[Any]]) -> HttpResponse:
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}.csv"'
    response.write("\ufeff")  # without it, Excel does not read UTF-8
    csv.writer(response).writerows(map(_as_text, row) for row in rows)
    return response
