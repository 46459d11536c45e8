"""Finding a table's header row, its text column and its id column."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from extraction.errors import Refused, gettext_noop
from extraction.formats.losses import detailed
from extraction.formats.source import Source
from extraction.formats.tables.cells import Cells
from extraction.text import fold

_ = gettext_noop
TEXT_NAMES = ("text", "文本", "正文", "content", "内容", "文本内容", "sentence", "句子", "原文", "body")
LOOKED_AT = 30  # rows in which the header is sought
NO_ID = "none"
_NUMBERING = ("id", "编号", "序号")  # these prove a header, but only `id` is an identity
_REMARK = re.compile(r"\s*[^\d:：]{1,12}[:：].{0,40}")  # 填报单位：市热线办
_LONGEST_NAME = 30


@dataclass(frozen=True)
class Header:
    names: list[str]
    text: int
    line: int  # 0: the table has none
    id: int | None = None


@lru_cache(256)  # a reader asks again for each row
def heading(cell: str) -> str:
    """Normalise a column's name."""
    return fold(cell).strip()


def text_names(source: Source) -> tuple[str, ...]:
    """List the names that the text column may have. A number is a position, and no name."""
    named = source.hints.column
    return (heading(named),) if named and not named.strip().isdecimal() else TEXT_NAMES


def column_of(choice: str, names: Sequence[str], field: str) -> int:
    """Find a column by its number from 1, or else by its name."""
    if re.fullmatch(r"\s*\d{1,5}\s*", choice) and 0 < int(choice) <= len(names):
        return int(choice) - 1
    if heading(choice) in (headings := [heading(name) for name in names]):
        return headings.index(heading(choice))
    message = _("There is no column “%(name)s”. The first row has: %(known)s.")
    known = ", ".join(name or str(number) for number, name in enumerate(names, 1))
    raise Refused("no_such_column", message, name=choice, known=known[:200]).at(field=field)


def _filled(row: Sequence[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)


def _is_prose(cell: str) -> bool:
    return len(cell := cell.strip()) >= _LONGEST_NAME or cell.endswith(tuple("。！？.!?"))


def _fullest(rows: Sequence[Cells]) -> int:
    """The column with the most text."""
    lengths = Counter[int]()
    for _line, row in rows:
        lengths.update(dict(enumerate(map(len, row))))
    return max(lengths, key=lengths.__getitem__)


def _is_data(top: Sequence[Cells], place: int, column: int) -> bool:
    """Say whether a cell such as 文本 is a value among others, and not its column's name."""
    row = top[place][1]
    earlier = [other for _line, other in top[:place] if _filled(other) >= _filled(row)]
    if column == _fullest(top[place + 1 :] or top):
        return any(_is_prose(cell) for other in earlier for cell in other[column : column + 1])
    return bool(earlier) or row[0].strip().isdecimal() or any(map(_is_prose, row))


def named_header(source: Source, top: Sequence[Cells]) -> Header | None:
    """Find the row that names the text column."""
    for place, (line, row) in enumerate(top):
        headings = [heading(cell) for cell in row]
        if name := next((name for name in text_names(source) if name in headings), None):
            column = headings.index(name)
            if (
                name == heading(source.hints.column)
                or (name == "text" and not place)
                or not _is_data(top, place, column)
            ):
                return Header([cell.strip() for cell in row], column, line)
    return None


def _guessed_header(source: Source, top: Sequence[Cells]) -> Header:
    """The text is in the column with the most of it, and the first full row is a header if it is short there."""
    widths = Counter[int]()  # by cells and not by rows, so that many short remarks do not outweigh the table
    for _line, row in top:
        widths[_filled(row)] += _filled(row)
    usual = widths.most_common(1)[0][0]
    full = [(line, row) for line, row in top if _filled(row) >= max(min(usual, 2), usual * 0.6)]
    plain = (
        c for c in full if usual == 1 or not all(_REMARK.fullmatch(cell) for cell in c[1] if cell.strip())
    )
    line, first = next(plain, full[0])
    column = _fullest([cells for cells in top if cells[0] >= line])
    lengths = [len(row[column]) for number, row in top if number > line and column < len(row)]
    cell = first[column].strip() if column < len(first) else ""
    is_name = bool(lengths and cell) and not _is_prose(cell) and len(cell) < sum(lengths) / len(lengths) * 0.6
    if (is_name or any(heading(name) in _NUMBERING for name in first)) and not first[0].strip().isdecimal():
        source.notes[detailed(_("Rows taken as the header, though no column is named “text”"), cell)] += 1
        return Header([cell.strip() for cell in first], column, line)
    return Header([], column, 0)


def rank_of(source: Source, top: Sequence[Cells]) -> int:
    """Say how surely a sheet holds the texts: 2 if it names their column, 1 if it is a table or has sentences, else 0."""
    if named_header(source, top):
        return 2
    return int(any(_filled(row) > 2 or any(map(_is_prose, row)) for _line, row in top))


def _chosen_header(source: Source, top: Sequence[Cells]) -> Header:
    rows = [cells for cells in top if cells[0] >= source.hints.header_row]
    if not rows or rows[0][0] != source.hints.header_row:
        message = _("Row %(row)s is empty, or not among the first %(limit)s. Choose another as the header.")
        raise Refused("no_such_row", message, row=source.hints.header_row, limit=LOOKED_AT).at(
            field="header_row"
        )
    line, row = rows[0]
    column = next((n for name in TEXT_NAMES for n, cell in enumerate(row) if heading(cell) == name), None)
    return Header(
        [cell.strip() for cell in row], _fullest(rows[1:] or rows) if column is None else column, line
    )


def header_of(source: Source, top: Sequence[Cells]) -> Header:
    """Find the header in a table's first rows, as far as the user has not chosen it."""
    hints = source.hints
    source.seen |= {
        "table": True,
        "rows": [(line, " | ".join(filter(None, row))[:40]) for line, row in top[:10]],
    }
    if hints.headerless:
        header = Header([], _fullest(top), 0)
    elif hints.header_row:
        header = _chosen_header(source, top)
    else:
        header = named_header(source, top) or _guessed_header(source, top)
    # The header may stop short of the text.
    width = max(header.text + 1, *(len(row) for _line, row in top))
    names = header.names + [""] * (width - len(header.names))
    source.seen["columns"] = columns = [name or str(number) for number, name in enumerate(names, 1)]
    text = column_of(hints.column, names, "column") if hints.column else header.text
    source.seen["column"] = columns[text]
    key = next((number for number, name in enumerate(names) if heading(name) == "id"), None)
    if hints.id_column:
        key = None if hints.id_column == NO_ID else column_of(hints.id_column, names, "id_column")
    return replace(header, text=text, id=key)
