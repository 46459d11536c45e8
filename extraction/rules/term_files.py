"""Term lists as people save them: with a count or a label in further columns, a header, or jieba's blanks."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from extraction.formats import Source
from extraction.formats.cells import Cells, is_workbook, sheets, text_rows
from extraction.formats.table import heading
from extraction.rules.terms import read_terms
from extraction.text import UNSPACED

_HEADINGS = {
    "term",
    "terms",
    "word",
    "words",
    "name",
    "text",
    "entity",
    "词",
    "词语",
    "词条",
    "术语",
    "名称",
    "实体",
    "关键词",
}
_NUMBER = re.compile(r"\s*\d[\d.,]*\s*")
_JIEBA = re.compile(
    r"(\S+)(?: +\d+(?: +[a-z]{1,4})?| +[a-z]{1,2})"
)  # a word, its count and its part of speech
_CHINESE = re.compile(f"[{UNSPACED}]")
_QUOTED = re.compile(r'"(?:[^"]|"")*"')


def _rows(source: Source) -> Iterator[Cells]:
    if is_workbook(source):
        return chain.from_iterable(rows for _name, rows in islice(sheets(source), 1))
    bare = [_QUOTED.sub("q", line) for line in source.head]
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
        headed = len(first) > 1 and any(heading(cell) in _HEADINGS for cell in first)
        is_csv = source.suffix == ".csv" and delimiter in ",;"
        if headed or cut * (4 if is_csv else 2) > len(bare):
            return text_rows(source, delimiter)
    lines = ((number, line.strip()) for number, line in source.lines() if line.strip())
    return ((n, [line[1:-1].replace('""', '"') if _QUOTED.fullmatch(line) else line]) for n, line in lines)


def _header(top: Sequence[Cells]) -> tuple[int, int]:
    """The header's line, or 0, and the terms' column."""
    for place, (line, row) in enumerate(top[:6]):
        named = [number for number, cell in enumerate(row) if heading(cell) in _HEADINGS]
        # Further down, only a row of several headings is one: a list may well hold the word "name".
        if named and (
            not place or (len(row) > 1 and not any(map(_NUMBER.fullmatch, row)) and not any(top[0][1][1:]))
        ):
            return line, named[0]
    rows = [row for _line, row in top]
    column = next((n for n, cell in enumerate(rows[-1]) if cell.strip() and not _NUMBER.fullmatch(cell)), 0)
    counted = [any(map(_NUMBER.fullmatch, row)) for row in rows]
    first = counted.index(True) if True in counted[:6] else 0
    if first and all(counted[first:]) and sum(map(bool, rows[first - 1])) > 1:
        return top[first - 1][0], column  # words, where every later row has a number
    return 0, column if all(len(row) > column for row in rows) else 0


def _is_jieba(terms: Sequence[str]) -> bool:
    """Not so for 小米 13 and 小米 14, where the number is part of the name."""
    words = [found[1] for term in terms if (found := _JIEBA.fullmatch(term))]
    chinese = sum(bool(_CHINESE.search(word)) for word in words)
    return chinese * 2 >= len(terms) and len(set(words)) >= len(words) * 0.9


def read_term_file(source: Source) -> list[str]:
    rows = _rows(source)
    if not (top := list(islice(rows, 200))):
        return read_terms([])
    header, column = _header(top)

    def terms(cells: Iterator[Cells]) -> Iterator[tuple[int, str]]:
        return (
            (line, " ".join(row[column].strip().splitlines()))
            for line, row in cells
            if line > header and column < len(row)
        )

    found = terms(chain(top, rows))
    if all(len(row) == 1 for _line, row in top) and _is_jieba([term for _line, term in terms(iter(top))]):
        found = ((line, word[1] if (word := _JIEBA.fullmatch(term)) else term) for line, term in found)
    return read_terms(found)
