"""Term lists as people save them: with a count or a label in further columns, a title, a header, a total,
or jieba's blanks."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, pairwise

from extraction.formats import Source
from extraction.formats.tables.cells import Cells, text_rows
from extraction.formats.tables.header import column_of, heading
from extraction.formats.tables.workbook import is_workbook, sheets
from extraction.rules.terms import read_terms
from extraction.text import UNSPACED_CHARACTER

_HEADING = re.compile("terms?|words?|name|text|entity|词|词语|词条|术语|.{0,6}名称|实体|关键词")
_OTHER_HEADING = re.compile(
    r"序号|.{0,6}(编号|编码|代码)|类别|类型|分类|科室|部门|备注|说明|标签|词性|词频|频次|次数"
    r"|no\.?|(.* )?(id|code)|type|kind|category|label|count|frequency|notes?"
)
_CODE = re.compile(r"[A-Za-z]{0,4}[-.]?\d[\dA-Za-z.+*-]*")
_CODE_HEADING = re.compile(r".{0,8}(编码|代码)|(.*[ _])?code|icd[- ]?\d*|cui")
_FENCE = re.compile(r"\s*(```|~~~)[\w-]*\s*")  # around a list that was copied from a chat
_TITLE = re.compile(
    r"(.*(列表|清单|名单|名录|目录|词典|词库|(词|术语|名称|名|一览|汇总|统计|明细|对照)表)"
    r"|(list|glossary|table) of .*|(.* )?(list|glossary|terms))( ?\(.*\))?:?"
)
_COUNT = r"[ :]*(\d[\d,]* ?([个条项种]|terms|rows|items)?)?"
_TOTAL = re.compile(rf"(合 *计|总 *计|共计|总数|(grand )?total|共(?= ?\d)){_COUNT}")
_SUBTOTAL = re.compile(rf"(小 *计|subtotal){_COUNT}")
_NUMBER = re.compile(r"\s*\d[\d.,]*\s*")
# A word, its count and its part of speech.
_JIEBA = re.compile(r"(\S+)(?: +\d+(?: +[a-z]{1,4})?| +[a-z]{1,2})")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def _rows(source: Source) -> Iterator[Cells]:
    if is_workbook(source):
        return chain.from_iterable(rows for _name, rows in islice(sheets(source), 1))
    bare = [_QUOTED.sub("q", line) for line in source.head if not _FENCE.fullmatch(line)]
    # A mark with a blank and a word after it, as in "Apple, Inc.", belongs to the term.
    for delimiter, pattern in (
        ("\t", r"\t"),
        (";", r";(?! \D)"),
        (",", r",(?! \D)"),
        ("|", r"\|"),
        ("，", r"，\s*\d+\s*$"),
    ):
        cut = sum(bool(re.search(pattern, line)) for line in bare)
        first = bare[0].split(delimiter) if bare else []
        headed = len(first) > 1 and (
            any(_HEADING.fullmatch(heading(cell)) for cell in first)
            or bool(_OTHER_HEADING.fullmatch(heading(first[0])))
        )
        is_csv = source.suffix == ".csv" and delimiter in ",;"
        if headed or cut * (4 if is_csv else 2) > len(bare):
            return text_rows(source, delimiter)
    lines = ((number, line.strip()) for number, line in source.lines() if line.strip())
    return ((n, [line[1:-1].replace('""', '"') if _QUOTED.fullmatch(line) else line]) for n, line in lines)


def _filled(row: Sequence[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _starts_with_title(top: Sequence[Cells]) -> bool:
    """A lone cell that reads like one, or that stands over a table whose every row has more."""
    first, *others = (_filled(row) for _line, row in top)
    if len(first) > 1 or not others or _HEADING.fullmatch(heading(first[0])):
        return False
    return bool(_TITLE.fullmatch(heading(first[0]))) or (len(others) > 1 and min(map(len, others[:5])) > 1)


def _without_totals(rows: Iterator[Cells], left_out: list[str]) -> Iterator[Cells]:
    """Only the last row can be the total: further up, Total is a company."""
    for cells, following in pairwise(chain(rows, [None])):
        assert cells is not None
        first = _filled(cells[1])[0]
        if (_SUBTOTAL if following else _TOTAL).fullmatch(heading(first)):
            left_out.append(first)
        else:
            yield cells


def _terms_column(rows: Sequence[list[str]], names: Sequence[str]) -> int:
    """The first column of words that mostly differ. Failing that, one of codes or of repeated words."""

    def rank(column: int) -> tuple[bool, ...]:
        cells = [row[column].strip() for row in rows if column < len(row) and row[column].strip()]
        name = heading(names[column]) if column < len(names) else ""
        return (
            sum(not _NUMBER.fullmatch(cell) for cell in cells) * 2 > len(rows),
            not _OTHER_HEADING.fullmatch(name),
            len(set(cells)) * 2 > len(cells),
            # Without a header, codes beside a count or a label are the terms.
            not names or sum(not _CODE.fullmatch(cell) for cell in cells) * 2 > len(cells),
        )

    return max(range(max(map(len, rows))), key=rank)


def _names_other_columns(top: Sequence[Cells]) -> bool:
    """Say whether the first row has a heading such as 序号 or 科室, which no later row repeats."""
    first, *others = (row for _line, row in top)
    return (
        len(_filled(first)) > 1
        and bool(others)
        and any(
            _OTHER_HEADING.fullmatch(heading(cell)) and not any(cell in row for row in others)
            for cell in first
        )
    )


def _header(top: Sequence[Cells]) -> tuple[int, int]:
    """The header's line, or 0, and the terms' column."""
    for place, (line, row) in enumerate(top[:6]):
        named = [number for number, cell in enumerate(row) if _HEADING.fullmatch(heading(cell))]
        # Further down, only a row of several headings is one: a list may well hold the word "name".
        several = len(row) > 1 and not any(map(_NUMBER.fullmatch, row))
        if named and (not place or (several and len(_filled(top[place - 1][1])) < len(row))):
            return line, named[0]
    rows = [row for _line, row in top]
    counted = [any(map(_NUMBER.fullmatch, row)) for row in rows]
    first = counted.index(True) if True in counted[:6] else 0
    # Words, where every later row has a number.
    if (named_others := _names_other_columns(top)) or not (
        first and all(counted[first:]) and sum(map(bool, rows[first - 1])) > 1
    ):
        first = int(named_others)
    return (
        (top[first - 1][0], _terms_column(rows[first:], rows[first - 1]))
        if first
        else (0, _terms_column(rows, ()))
    )


def _chosen(source: Source, top: Sequence[Cells]) -> tuple[int, int]:
    """The header's line and the terms' column, as far as the user has not chosen them."""
    header, column = _header(top)
    header = 0 if source.hints.headerless else source.hints.header_row or header
    names = next(([cell.strip() for cell in row] for line, row in top if line == header), [])
    names += [""] * (max(len(row) for _line, row in top) - len(names))
    if source.hints.column:
        column = column_of(source.hints.column, names, "column")
    source.seen["columns"] = columns = [name or str(number) for number, name in enumerate(names, 1)]
    source.seen["column"] = columns[column]
    return header, column


def _codes_column(source: Source, top: Sequence[Cells], terms: int, chosen: str) -> int | None:
    """The column that is named like codes, or whose cells all look like I10.x00. Numbers alone are counts."""
    names = source.seen["columns"]
    if chosen:
        return column_of(chosen, names, "code_column")

    def looks_so(column: int) -> bool:
        cells = [row[column].strip() for _line, row in top if column < len(row) and row[column].strip()]
        return bool(cells) and all(_CODE.fullmatch(cell) and not _NUMBER.fullmatch(cell) for cell in cells)

    others = [column for column in range(len(names)) if column != terms]
    named = (column for column in others if _CODE_HEADING.fullmatch(heading(names[column])))
    return next(chain(named, filter(looks_so, others)), None)


def _is_jieba(terms: Sequence[str]) -> bool:
    """Not so for 小米 13 and 小米 14, where the number is part of the name."""
    words = [found[1] for term in terms if (found := _JIEBA.fullmatch(term))]
    chinese = sum(bool(UNSPACED_CHARACTER.search(word)) for word in words)
    return chinese * 2 >= len(terms) and len(set(words)) >= len(words) * 0.9


def read_term_file(source: Source, code_column: str = "") -> list[str]:
    """Read a term list.

    `source.seen["codes"]` has the terms' codes, if a column holds them.
    `source.seen["left_out"]` then has the title and totals, so that a term taken for one is not lost unseen.
    """
    left_out = source.seen["left_out"] = []
    codes = source.seen["codes"] = {}
    filled = (cells for cells in _rows(source) if _filled(cells[1]) and not _FENCE.fullmatch(cells[1][0]))
    rows = _without_totals(filled, left_out)
    if not (top := list(islice(rows, 200))):
        return read_terms([])
    if not source.hints.headerless and _starts_with_title(top):
        left_out.insert(0, _filled(top.pop(0)[1])[0])
    header, column = _chosen(source, top)
    coded = _codes_column(source, [cells for cells in top if cells[0] > header], column, code_column)

    def terms(cells: Iterator[Cells]) -> Iterator[tuple[int, str]]:
        for line, row in cells:
            if line > header and column < len(row):
                term = " ".join(row[column].strip().splitlines())
                if coded is not None and coded < len(row) and (code := row[coded].strip()):
                    codes.setdefault(term, code)
                yield line, term

    found = terms(chain(top, rows))
    if all(len(row) == 1 for _line, row in top) and _is_jieba([term for _line, term in terms(iter(top))]):
        found = ((line, word[1] if (word := _JIEBA.fullmatch(term)) else term) for line, term in found)
    return read_terms(found)
