"""A document's categories, as spreadsheets and other tools write them."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import orjson

from extraction.errors import Refused
from extraction.errors import gettext_noop as _
from extraction.formats.base import Row, located
from extraction.formats.source import Source
from extraction.formats.tables.cells import written_value
from extraction.formats.tables.header import Header, column_of, heading
from extraction.records import are_names, parse_answer
from extraction.spans import Example

COLUMN = "categories"  # a table's column of this name needs no option
_NO_NAMES = _("Cells under “categories” that cannot be names of categories, kept as metadata only")
_BETWEEN = re.compile(r"[;；,，、|\n]")


def names_in(value: Any) -> list[Any]:
    """Read categories from a list, from scores by name, or from a cell that has ; or the like between them."""
    if type(value) is str:
        if (written := written_value(value)) is None:
            return [name.strip() for name in _BETWEEN.split(value) if name.strip()]
        value = written
    if type(value) is dict:
        if "choices" in value:  # Label Studio's flat exports
            return names_in(value["choices"])
        return [name for name, score in value.items() if type(score) in (int, float, bool) and score >= 0.5]
    listed = value if type(value) is list else [] if value is None else [value]
    return [str(name) if type(name) in (int, float, bool) else name for name in listed]


def as_cell(names: Sequence[str]) -> str:
    """Write categories in one cell, so that `names_in` reads the same ones."""
    return cell if names_in(cell := "; ".join(names)) == list(names) else orjson.dumps(names).decode()


def scores(example: Example, every: Iterable[str]) -> dict[str, float]:
    """Give spaCy's `cats`: 1 or 0 for each category that was looked for."""
    own = {category.label for category in example.categories}
    known = (
        name for name in every if name in own or (example.labelled and name not in example.unknown_labels)
    )
    return {name: float(name in own) for name in known}


def note_groups(source: Source, names: Iterable[str], group: str) -> None:
    """Remember which question of the file these categories answer, so that an import can group them."""
    source.groups.update((name, group) for name in names if type(name) is str and name not in source.groups)


def column_in(source: Source, header: Header) -> str:
    """Find a table's column of categories, under the name that it has as metadata."""
    columns = source.seen["columns"]
    if not (chosen := source.hints.category_column):
        return next((name for name in header.names if heading(name) == COLUMN), "")
    number = column_of(chosen, columns, "category_column")
    return "".join(header.names[number : number + 1]) or f"column {number + 1}"


def _with_categories(example: Example, source: Source, name: str) -> Example:
    chosen = bool(source.hints.category_column)
    # As metadata, a chosen column would show annotators the answer.
    names = names_in(example.meta.pop(name) if chosen else example.meta[name])
    if not (
        chosen or are_names(names)
    ):  # nobody said that this column holds categories, and here it is prose
        source.notes[_NO_NAMES] += 1
        return example
    example.categories = parse_answer(example.text, {COLUMN: names}).categories
    # Where other rows have entities, a category alone does not show that anyone looked for them here.
    example.labelled = example.labelled or not (example.status or source.marks_entities())
    example.annotations = [replace(own, categories=example.categories) for own in example.annotations]
    note_groups(source, names, name if chosen else "")
    return example


def from_column(rows: Iterator[Row], source: Source, name: str) -> Iterator[Row]:
    """Give each row the categories that this column or field names. An empty cell leaves the row as it is."""

    def read(row: Row) -> Row:
        try:
            return (
                _with_categories(row, source, name) if isinstance(row, Example) and name in row.meta else row
            )
        except Refused as error:
            assert isinstance(row, Example)
            return located(error, row)

    return map(read, rows) if name else rows
