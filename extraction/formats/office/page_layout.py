"""Undoing what printing did to a text: wrapped lines, running headers and page numbers."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from extraction.errors import gettext_noop
from extraction.text import UNSPACED

_ = gettext_noop
_WIDE = re.compile(f"[{UNSPACED}“”‘’]")
_PAGE_NUMBER = re.compile(
    r"[-–— ]*(page )?\d{1,3}( ?(/|of) ?\d{1,3})?[-–— ]*|第 ?\d+ ?页([ ，,/]*共 ?\d+ ?页)?", re.IGNORECASE
)
_ITEM = re.compile(
    r"[•●■◆]|\d{1,2}(\.\s|[、．])|[（(][\d一二三四五六七八九十]{1,3}[)）]|[一二三四五六七八九十]{1,3}、|第.{1,5}[章节条]\s"
)
_ENDS = tuple("。！？：.!?:")
_FULL = 0.85  # of the page's width, from which a line was wrapped; a first line is indented
_NARROWEST = 30  # half-width characters; shorter lines are a list


def _edges(lines: Sequence[str]) -> set[int]:
    """The lines that may be a header or a footer."""
    return {0, len(lines) - 1} | ({1, len(lines) - 2} if len(lines) > 8 else set())


def _shape(line: str) -> str:
    """The line without a number at either end, which may be the page's."""
    return re.sub(r"^\d{1,3}\s|\s\d{1,3}$|第 ?\d+ ?页", "", line)


def _body(pages: Sequence[Sequence[str]], notes: Counter[str]) -> list[list[str]]:
    pages_with = Counter(shape for lines in pages for shape in {_shape(lines[n]) for n in _edges(lines)})

    def is_margin(lines: Sequence[str], number: int) -> bool:
        line = lines[number]
        running = pages_with[_shape(line)] >= max(2, len(pages) * 0.4) and not line.endswith(_ENDS)
        numbered = number in (0, len(lines) - 1) and _PAGE_NUMBER.fullmatch(line)
        return len(lines) > 1 and number in _edges(lines) and bool(running or numbered)

    kept = [[line for number, line in enumerate(lines) if not is_margin(lines, number)] for lines in pages]
    notes[_("Running headers and page numbers, left out")] += sum(map(len, pages)) - sum(map(len, kept))
    return kept


def _width(line: str) -> int:
    return len(line) + len(_WIDE.findall(line))


def _joint(line: str, following: str, full: float) -> str:
    """What stood between two lines before they were printed."""
    word = following.partition(" ")[0] if following[0].isascii() else ""  # it may not have fitted
    if _width(line) + min(len(word), 15) < full or line.endswith(_ENDS) or _ITEM.match(following):
        return "\n"
    return "" if _WIDE.match(line[-1]) or _WIDE.match(following) or line.endswith("-") else " "


def flowing_text(pages: Sequence[str], notes: Counter[str]) -> str:
    """Join pages that are not blank into one text, with a paragraph a line."""
    lines = []
    for page in _body([[line.strip() for line in text.split("\n") if line.strip()] for text in pages], notes):
        widths = sorted(map(_width, page)) or [0]
        full = max(widths[len(widths) * 9 // 10] * _FULL, _NARROWEST)  # a table may stick out
        lines += [(line, full) for line in page]
    joined = [line + _joint(line, following, full) for (line, full), (following, _full) in pairwise(lines)]
    return "".join(joined + [line for line, _full in lines[-1:]])
