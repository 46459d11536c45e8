"""Finding a code in a list of up to 200,000: by what someone types, or by a mention's likeness to a name."""

import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from functools import cache, cached_property
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING, Any, NamedTuple

from extraction.text import fold

if TYPE_CHECKING:
    from numpy.typing import NDArray

_COMPARED = 100  # entries that are compared with a mention, of those that share the most with it


class Entry(NamedTuple):
    code: str
    name: str


@cache
def _toneless(reading: str) -> str:
    toned = unicodedata.normalize("NFD", reading).replace("u\u0308", "v")
    return toned.encode("ascii", "ignore").decode()


@cache
def _pinyin() -> tuple[dict[int, str], dict[int, str]]:
    """Each character's commonest reading, and its first letter. Reading every word would take minutes a list."""
    from pypinyin.pinyin_dict import pinyin_dict

    spelled = {point: _toneless(readings.split(",")[0]) for point, readings in pinyin_dict.items()}
    return spelled, {point: reading[:1] for point, reading in spelled.items()}


@cache
def _irregular_words() -> dict[str, dict[str, str]]:
    """The words in which a character has another reading, such as 膀胱, by their first two characters.

    Each comes with characters that sound as it does.
    """
    from pypinyin.phrases_dict import phrases_dict

    spelled, words = _pinyin()[0], dict[str, dict[str, str]]()
    sounding = {reading: chr(point) for point, reading in spelled.items()}
    for word, readings in phrases_dict.items():
        sounds = [_toneless(each[0]) for each in readings]
        if "".join(sounds) != word.translate(spelled) and all(sound in sounding for sound in sounds):
            words.setdefault(word[:2], {})[word] = "".join(sounding[sound] for sound in sounds)
    return words


def _as_spoken(text: str) -> str:
    """Rewrite a text so that each character's commonest reading is the right one."""
    import numpy as np

    words, begins_one = _irregular_words(), np.zeros(2**16, bool)
    begins_one[_pair_numbers("".join(pair for pair in words if len(pair) == 2))[::2]] = True
    parts, done = [], 0
    for start in np.flatnonzero(begins_one[_pair_numbers(text)]).tolist():
        for word, spoken in words.get(text[start : start + 2], {}).items():
            if start >= done and text.startswith(word, start):
                parts += [text[done:start], spoken]
                done = start + len(word)
    return "".join([*parts, text[done:]])


def _pairs(text: str) -> set[str]:
    """With its two ends, so that a name of one character has some."""
    padded = f"\t{text}\t"
    return {padded[at : at + 2] for at in range(len(padded) - 1)}


def _pair_numbers(text: str) -> "NDArray[Any]":
    """Number each pair of neighbouring characters. Two pairs may share a number, which only adds a candidate."""
    import numpy as np

    points = np.frombuffer(text.encode("utf-32-le"), np.uint32)
    return ((points[:-1] * np.uint32(40_503) + points[1:]) * np.uint32(2_654_435_761) >> 16).astype(np.uint16)


class _Spelling:
    """The whole list as one string, in which the search is one call that runs in C."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]

    def lines_with(self, part: str) -> Iterator[int]:
        at = self.text.find(part)
        while at >= 0:
            line = bisect_right(self.starts, at) - 1
            yield line
            at = self.text.find(part, self.starts[line + 1])


class Codes:
    """A list of codes. Each index is built when it is first needed."""

    def __init__(self, entries: str) -> None:
        """`entries` has a line for each code: the code and its names, between tabs."""
        self._lines = (
            sorted(entries.split("\n"), key=len) if entries else []
        )  # the shortest match is the best
        self._places = {line.partition("\t")[0]: at for at, line in enumerate(self._lines)}

    def __contains__(self, code: str) -> bool:
        return code in self._places

    def _entry(self, line: int) -> Entry:
        return Entry(*self._lines[line].split("\t", 2)[:2])

    def name_of(self, code: str) -> str:
        """Give a code's name; none for one that is not listed."""
        return self._entry(self._places[code]).name if code in self._places else ""

    @cached_property
    def _written(self) -> _Spelling:
        return _Spelling(fold("\t" + "\t\n\t".join(self._lines) + "\t"))

    @cached_property
    def _in_pinyin(self) -> list[_Spelling]:
        spoken = _as_spoken(self._written.text)
        return [_Spelling(spoken.translate(table)) for table in _pinyin()]

    def typed(self, query: str, limit: int) -> list[Entry]:
        """Find entries by their code, a name or its pinyin: whole matches, then beginnings, then any part."""
        query = " ".join(fold(query).split())
        searches = [(self._written, query)]
        if (letters := query.replace("'", "").replace(" ", "")).isascii() and letters.isalpha():
            searches += [(spelling, letters) for spelling in self._in_pinyin]
        searches = [(spelling, part) for spelling, part in searches if part and part in spelling.text]
        hits = chain.from_iterable(
            islice(spelling.lines_with(shape % part), limit)
            for shape in ("\t%s\t", "\t%s", "%s")
            for spelling, part in searches
        )
        found: dict[int, None] = {}
        while len(found) < limit and (line := next(hits, None)) is not None:
            found[line] = None
        return [self._entry(line) for line in found]

    @cached_property
    def _by_pair(self) -> tuple["NDArray[Any]", "NDArray[Any]"]:
        """The lines that hold each pair of characters, and where each pair's part of that array starts."""
        import numpy as np

        pairs = _pair_numbers(self._written.text)
        lines = np.repeat(np.arange(len(self._lines), dtype=np.int32), np.diff(self._written.starts))
        starts = np.concatenate([[0], np.bincount(pairs, minlength=2**16).cumsum()])
        return lines[pairs.argsort(kind="stable")], starts

    def similar(self, mention: str, limit: int) -> list[tuple[Entry, float]]:
        """Find the entries with a name most like a mention, each with its likeness (Dice's, over pairs of characters)."""
        import numpy as np

        mention = " ".join(fold(mention).split())
        if not (mention and self._lines):
            return []
        (lines, starts), shared = self._by_pair, np.zeros(len(self._lines), np.int16)
        for pair in np.unique(_pair_numbers(f"\t{mention[:200]}\t")).tolist():
            shared[lines[starts[pair] : starts[pair + 1]]] += 1
        own, scored = _pairs(mention), []
        for line in (-shared).argsort(kind="stable")[:_COMPARED].tolist():
            names = map(_pairs, fold(self._lines[line]).split("\t")[1:])
            scored.append((max(2 * len(own & name) / (len(own) + len(name)) for name in names), line))
        scored.sort(key=lambda each: -each[0])
        return [(self._entry(line), likeness) for likeness, line in scored[:limit] if likeness]
