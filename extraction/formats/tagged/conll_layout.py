"""Working out, from the start of a file with a token a line, what each of its columns holds."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise

from extraction.errors import Refused, gettext_noop
from extraction.formats.source import Source
from extraction.formats.tagged.tag_spelling import (
    BARE,
    NOTHING,
    PREFIX,
    are_chunks,
    marks_something,
    spelling_of,
    standard_tag,
)
from extraction.text import UNSPACED_CHARACTER, fold

_ = gettext_noop
Cut = Callable[[str], list[str]]
COMMENT = re.compile(r"# *[\w.: ]+ = |# new(doc|par)\b|\"?sep=.\"?$")
WITH_POSITION = re.compile(r"(\ufffd+|.)\d+")
_NUMBER = re.compile(r"\d+([-.]\d+)?")
_TOKEN_NAME = re.compile(r"(token|word|char|character)s?|form|text|字|字符|词|词语|单词")
_TAG_NAME = re.compile(r"(ner?[ _-]?)?(tag|label)s?|ner?|bio|标签|标注")
_SENTENCE_NAME = re.compile(r"(sent|sentence)[ _]?(#|id|idx|no|num|number)?|句号|句子(编号|id)?")
_DOCUMENT_NAME = re.compile(r"(doc|document)[ _]?(#|id|idx|no|num|number)?")
_PROSE = re.compile(r"\S \S+ \S+ \S|\w[，。；]\w|[\u4e00-\u9fff]{12}")
_LOOKED_AT = 2000  # lines


def between_blanks(line: str) -> list[str]:
    """Cut a line at its tabs, or else at its blanks."""
    # Not str.split(): the token itself may be a blank or U+3000.
    line = line.rstrip(" \t")
    if "\t" in line:
        first, *rest = line.split("\t")
        return [first.strip(" ") or " ", *(column.strip(" ") for column in rest)]
    columns = [column for column in line.split(" ") if column]
    return [" ", *columns] if line.startswith(" ") and len(columns) == 1 else columns


def _as_csv(delimiter: str, line: str) -> list[str]:
    return [cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])]


@dataclass
class Layout:
    cut: Cut = between_blanks
    width: int = 2
    token: int = 0
    tags: dict[int, str] = field(
        default_factory=lambda: {1: PREFIX}
    )  # each column of tags, with its spelling
    spare: Sequence[int] = ()  # columns that are empty at the start, and may hold tags further on
    unread: Sequence[int] = ()  # columns with tags among other things
    sentence: Sequence[int] = ()  # columns whose value changes with each sentence
    named_sentences: bool = False  # then a blank line ends none
    header: Sequence[str] = ()
    numbered: bool = False  # the first column counts the tokens
    positions: bool = False  # Weibo appends to each character its position in the word
    characters: bool = False  # one character a line, blanks included, so nothing stands between tokens
    crowd: bool = False  # a column an annotator, with ? from those who did not label the sentence

    def fitted(self, row: list[str]) -> list[str]:
        """Give a row the usual width. A last tag stays last, whatever is missing or added before it."""
        if len(row) == self.width or self.crowd:
            return row
        if list(self.tags) == [self.width - 1] and len(row) > self.token + 1:
            return [*row[:-1], *[""] * self.width][: self.width - 1] + row[-1:]
        return row + ["_" if len(row) > min(self.tags) else ""] * (self.width - len(row))


def _cut_of(lines: Sequence[str]) -> Cut:
    if any("\t" in line for line in lines):
        quoted = sum(line.endswith('"') for line in lines) * 2 > len(lines)
        return partial(_as_csv, "\t") if quoted else between_blanks
    for delimiter in ",;|":
        if len(lines) > 1 and sum(delimiter in line for line in lines) >= len(lines) * 0.7:
            return partial(_as_csv, delimiter)
    return between_blanks


def _named(header: Sequence[str], name: re.Pattern[str]) -> list[int]:
    return [number for number, cell in enumerate(header) if name.fullmatch(fold(cell).strip())]


def _header_at(rows: Sequence[list[str]]) -> int | None:
    for number, row in enumerate(rows[:6]):
        if any(standard_tag(cell, PREFIX) for cell in row[1:] if cell not in NOTHING):
            break
        if len(row) > 1 and (_named(row, _TOKEN_NAME) or _named(row, _TAG_NAME)):
            return number
    return None


def _tag_columns(columns: Sequence[Sequence[str]], chosen: str) -> dict[int, str]:
    """Find the columns of entity tags, or take those that the user has chosen."""
    if chosen:
        numbers = re.split(r"[,，\s]+", chosen.strip())
        if not all(re.fullmatch(r"\d{1,4}", n) and 0 < int(n) <= len(columns) for n in numbers):
            message = _("Name the tag columns by their numbers, from 1 to %(count)s.")
            raise Refused("no_such_column", message, count=len(columns)).at(field="tag_columns")
        return {int(n) - 1: spelling_of(columns[int(n) - 1]) or PREFIX for n in numbers}
    found = {n: spelling for n, values in enumerate(columns) if (spelling := spelling_of(values))}
    if len(found) > 1:
        found.pop(0, None)  # a token may look like a tag
    marked = {n: spelling for n, spelling in found.items() if spelling != BARE}
    if any(marks_something(columns[n]) for n in marked):
        found = marked
    return {n: spelling for n, spelling in found.items() if not are_chunks(columns[n])} or found


def _is_table_of_texts(layout: Layout, columns: Sequence[Sequence[str]]) -> bool:
    """A table may have a column of grades or blood groups, so all but the plainest layout needs more proof."""
    plain = layout.cut is between_blanks
    if plain and PREFIX in layout.tags.values() and any(marks_something(columns[n]) for n in layout.tags):
        return False
    if any(sum(bool(_PROSE.search(cell)) for cell in values) * 4 > len(values) for values in columns):
        return True
    spelled = any(spelling != BARE and marks_something(columns[n]) for n, spelling in layout.tags.items())
    return not (plain or spelled or _named(layout.header, _TAG_NAME))


def _find_tokens(layout: Layout, columns: Sequence[Sequence[str]]) -> None:
    others = [n for n in range(layout.width) if n not in layout.tags]
    layout.sentence = _named(layout.header, _SENTENCE_NAME) + _named(layout.header, _DOCUMENT_NAME)
    layout.named_sentences = bool(_named(layout.header, _SENTENCE_NAME))
    first = columns[0]
    if others[0] == 0 and others[1:2] == [1] and all(map(_NUMBER.fullmatch, first)):
        layout.numbered = sum(a == b for a, b in pairwise(first)) * 2 < len(first) - 1 or len(first) == 1
        layout.sentence = layout.sentence or ([] if layout.numbered else [0])
        others = others[1:]
    unnamed = [n for n in others if n not in layout.sentence] or others
    layout.token = next((n for n in _named(layout.header, _TOKEN_NAME) if n in others), unnamed[0])
    tokens = columns[layout.token]
    chinese = bool(UNSPACED_CHARACTER.search("".join(tokens)))
    layout.positions = chinese and all(map(WITH_POSITION.fullmatch, tokens))
    layout.characters = layout.positions or (chinese and all(len(token) == 1 for token in tokens[:200]))


def layout_of(source: Source) -> Layout | None:
    """Work out a file's columns. None if it does not hold a token and its tags a line."""
    filled = (line for line in source.opening.split("\n") if line.strip(" \t,;") and not COMMENT.match(line))
    lines = [line for line in islice(filled, _LOOKED_AT) if not line.startswith("-DOCSTART-")]
    lines = [line for line in lines if not line.startswith("#")] or lines
    layout = Layout(_cut_of(lines))
    rows = [layout.cut(line) for line in lines]
    if (at := _header_at(rows)) is not None:
        layout.header, rows = rows[at], rows[at + 1 :]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths.total() * 2 <= len(rows):
        return None
    layout.width = widths.most_common(1)[0][0]
    columns = list(zip(*(row for row in rows if len(row) == layout.width), strict=True))
    layout.tags = _tag_columns(columns, source.hints.tag_columns)
    if not 0 < len(layout.tags) < layout.width or len(columns[0]) * 2 <= len(rows):
        return None
    if not source.hints.tag_columns and _is_table_of_texts(layout, columns):
        return None
    _find_tokens(layout, columns)
    if not source.hints.tag_columns:
        rest = [n for n in range(layout.token + 1, layout.width) if n not in layout.tags]
        layout.spare = [n for n in rest if NOTHING.issuperset(columns[n])]
        layout.unread = [
            n for n in rest if "O" in columns[n] and not are_chunks(columns[n]) and _has_tag(columns[n])
        ]
        layout.crowd = len(layout.spare) + len(layout.tags) == layout.width - 1 > 1 and any(
            "?" in v for v in columns[1:]
        )
    return layout


def _has_tag(values: Sequence[str]) -> bool:
    return spelling_of(values) == BARE or any(value.startswith(("B-", "B_")) for value in values)
