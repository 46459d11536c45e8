"""The numbers of a Word file's lists, which Word works out as it draws them and does not store as text."""

import re
from collections import defaultdict
from typing import Any

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_DIGITS = "〇一二三四五六七八九"
_ROMAN = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
_SERIES = {
    "lowerletter": "abcdefghijklmnopqrstuvwxyz",
    "upperletter": "ABCDEFGHIJKLMNOPQRSTUVWXYZ",
    "decimalenclosedcircle": "①②③④⑤⑥⑦⑧⑨⑩⑪⑫⑬⑭⑮⑯⑰⑱⑲⑳",
    "decimalenclosedcirclechinese": "①②③④⑤⑥⑦⑧⑨⑩",
    "ideographtraditional": "甲乙丙丁戊己庚辛壬癸",
}
STYLES_DEEP = 20


def _chinese(number: int) -> str:
    hundreds, tens, ones = number // 100, number // 10 % 10, number % 10
    middle = f"{_DIGITS[tens]}十" if tens else "零" * bool(hundreds and ones)
    written = f"{_DIGITS[hundreds]}百" * bool(hundreds) + middle + _DIGITS[ones] * bool(ones)
    return written[1:] if written.startswith("一十") else written


def _written(number: int, kind: str) -> str:
    if 0 < number <= len(series := _SERIES.get(kind.lower(), "")):
        return series[number - 1]
    if "Counting" in kind and 0 < number < 1000:
        return _chinese(number)
    if kind.endswith("Roman") and 0 < number < 40:
        roman = "x" * (number // 10) + _ROMAN[number % 10]
        return roman.upper() if kind == "upperRoman" else roman
    return str(number).zfill(2 if kind == "decimalZero" else 1)


def _value(element: Any, name: str, default: str = "") -> str:
    child = None if element is None else element.find(_W + name)
    return default if child is None else str(child.get(f"{_W}val", default))


def _numbering_of(paragraph: Any) -> Any:
    """A paragraph's own numbering, or else its style's."""
    if found := paragraph._p.xpath("w:pPr/w:numPr[w:numId]"):
        return found[0]
    style = paragraph.style if paragraph._p.style else None
    for _step in range(STYLES_DEEP):
        if style is None:
            break
        if found := style.element.xpath("w:pPr/w:numPr[w:numId]"):
            return found[0]
        style = style.base_style
    return None


class ListNumbers:
    def __init__(self, document: Any) -> None:
        parts = [
            link.target_part for link in document.part.rels.values() if link.reltype.endswith("/numbering")
        ]
        elements = [element for part in parts for element in part.element]
        self._lists = {e.get(f"{_W}numId"): e for e in elements if e.tag == f"{_W}num"}
        self._levels = {
            e.get(f"{_W}abstractNumId"): {
                int(level.get(f"{_W}ilvl")): level for level in e.findall(f"{_W}lvl")
            }
            for e in elements
            if e.tag == f"{_W}abstractNum"
        }
        self._counts: dict[str, dict[int, int]] = defaultdict(dict)  # lists of one definition count together
        self._begun: set[tuple[str, int]] = set()

    def _count(self, key: str, shared: str, depth: int) -> dict[int, int]:
        counts = self._counts[shared]
        start = int(_value(self._levels[shared][depth], "start", "1"))
        counts[depth] = counts.get(depth, start - 1) + 1
        if (key, depth) not in self._begun:
            self._begun.add((key, depth))
            override = self._lists[key].find(f"{_W}lvlOverride[@{_W}ilvl='{depth}']")
            counts[depth] = int(_value(override, "startOverride", str(counts[depth])))
        for deeper in [level for level in counts if level > depth]:
            del counts[deeper]
        return counts

    def next(self, paragraph: Any) -> str:
        """Count a paragraph, and give what stands before it, such as "1. " or "（二）". A bullet gives nothing."""
        numbering = _numbering_of(paragraph)
        key, depth = _value(numbering, "numId"), int(_value(numbering, "ilvl", "0"))
        shared = _value(self._lists.get(key), "abstractNumId")
        levels = self._levels.get(shared, {})
        if depth not in levels or _value(levels[depth], "numFmt") in ("bullet", "none"):
            return ""
        counts = self._count(key, shared, depth)

        def number(found: re.Match[str]) -> str:
            level = int(found[1]) - 1
            return _written(counts.get(level, 1), _value(levels.get(level), "numFmt"))

        text = re.sub(r"%(\d)", number, _value(levels[depth], "lvlText"))
        return text if not text or _value(levels[depth], "suff") == "nothing" else f"{text} "
