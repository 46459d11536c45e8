"""Reports as CSV downloads."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

from django.http import HttpResponse

from extraction.formats.entity_table import as_text


def csv_download(name: str, rows: Iterable[Sequence[Any]]) -> HttpResponse:
    """Answer with rows as a CSV file, in which users' text stays text."""
    response = HttpResponse(content_type="text/csv; charset=utf-8")
    response["Content-Disposition"] = f'attachment; filename="{name}.csv"'
    response.write("\ufeff")  # without it, Excel does not read UTF-8
    csv.writer(response).writerows(
        [as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
    )
    return response
