"""The items of one of a file's lists, and which of their fields can be a mention, an offset or a label."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise, permutations, product
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Record
from extraction.formats.entity_lists.mapping import ENDS, UNITS, Counting, Mark, Text, number_in, written
from extraction.text import inside_word

_ = gettext_noop
Sample = tuple[Text, Record]  # an item, with its record's text
Place = tuple[int, int] | None
_SAMPLES = 400  # items of each list
FIELDS = 12  # of an item; with more numbers than this, it is no entity
_MOST = 0.8
LABEL = re.compile(
    r"(type|label|tag|class|category|role|relation|predicate|类型|类别|标签|关系)(_?name|s|s?\.0)?$",
    re.IGNORECASE,
)
START = re.compile(r"start|begin|from|offset|起|开始", re.IGNORECASE)
END = re.compile(r"end|stop|(?<![a-z])to(?![a-z])|len|止|结束", re.IGNORECASE)
ID = re.compile(r"(?<![a-z])(id|ID)$|[a-z]Id$|^(head|tail|child)$")  # the last, as numbers


def two_readings(readings: Sequence[dict[str, Any]]) -> Refused:
    """Make the question that names how the first two readings differ."""
    first, second = (
        {k: v for k, v in one.items() if other.get(k) != v} for one, other in permutations(readings[:2])
    )
    message = _("Two readings fit this file. Give the mapping as “%(first)s” or as “%(second)s”.")
    return Refused("mapping_needed", message, first=written(first), second=written(second)).at(
        field="mapping"
    )


def preferred[T](among: Sequence[T], good: Callable[[T], Any]) -> list[T]:
    """Keep the good ones, or all if none is."""
    return [each for each in among if good(each)] or list(among)


def _is_gap(text: str, at: int) -> bool:
    return not text[at : at + 1].isalnum() if at >= 0 else True


def _neatness(text: str, place: Place) -> int:
    """An entity has blanks and punctuation outside its edges, and none inside."""
    if place is None:
        return -2
    start, end = place
    return _is_gap(text, start - 1) + _is_gap(text, end) - _is_gap(text, start) - _is_gap(text, end - 1)


def _is_ragged(text: str, place: Place) -> bool:
    """Say whether an entity cuts a word, or has a blank at an edge."""
    start, end = place or (0, 0)
    wording = text[start:end]
    return wording != wording.strip() or inside_word(text, start) or inside_word(text, end)


class Items:
    """The items of one list, across the first records."""

    def __init__(self, samples: Sequence[Sample], wanted: dict[str, str]) -> None:
        self.samples, self.wanted = samples[:_SAMPLES], wanted
        names = list({name: None for _text, item in self.samples for name in item})[: FIELDS * 4]
        self.numbers = [
            n for n in names if self._share(lambda _text, v: number_in(v) is not None, n) >= _MOST
        ][:FIELDS]
        self.strings = [n for n in names if self._share(lambda _text, v: type(v) is str and v, n) >= _MOST]
        self.lists = [n for n in names if any(type(item.get(n)) is list for _text, item in self.samples)]

    def _share(self, test: Callable[[Text, Any], Any], name: str) -> float:
        return sum(bool(test(text, item.get(name))) for text, item in self.samples) / len(self.samples)

    def _values(self, name: str) -> tuple[str, ...]:
        return tuple(repr(item.get(name)) for _text, item in self.samples)

    def _choices[T](self, setting: str, among: Sequence[T]) -> list[T]:
        return [each for each in among if self.wanted.get(setting) in (None, str(each))]

    def _countings(self, ends: Sequence[str]) -> list[Counting]:
        units = (UNITS[2], *UNITS[:2]) if self.samples[0][0].tokens else UNITS
        return [
            Counting(*each)
            for each in product(self._choices("unit", units), self._choices("base", (0, 1)), ends)
        ]

    def _proof(self, mark: Mark) -> float:
        """The share of items whose mention stands at their start."""
        wrong = 0
        for text, item in self.samples:
            start, mention = number_in(item.get(mark.start)), item.get(mark.mention)
            at = -1 if start is None else text.start(start, mark.counting)
            wrong += not (at >= 0 and type(mention) is str and text.text.startswith(mention, at))
            if wrong > len(self.samples) * (1 - _MOST):
                return 0
        return 1 - wrong / len(self.samples)

    def _stated_end(self, mark: Mark) -> str:
        """The field that mostly ends where the mention does. An item in which it does not is reported."""

        def agreeing(name: str) -> int:
            rows = (
                (text, item.get(mark.mention), number_in(item.get(mark.start)), number_in(item.get(name)))
                for text, item in self.samples
            )
            return sum(
                text.holds(mention, start, end, mark.counting)
                for text, mention, start, end in rows
                if type(mention) is str and start is not None and end is not None
            )

        names = [
            name for name in self.numbers if name != mark.start and (END.search(name) or name[-1].isdigit())
        ]
        best = max(names, key=agreeing, default="")
        by_characters = mark.counting.unit != "tokens"  # a mention may be a part of its last token
        return best if by_characters and agreeing(best) * 2 > len(self.samples) else ""

    def mentioned(self) -> list[Mark]:
        """A mark for each field of wordings, with the start that proves it, if there is one."""
        quoted = [
            n
            for n in self.strings
            if self._share(lambda text, v: type(v) is str and v in text.text, n) >= _MOST
        ]
        marks = []
        for name in self._choices("mention", quoted):
            readings = product(self._choices("start", self.numbers), self._countings(ENDS[:1]))
            candidates = [
                Mark(name, start, counting=counting) for start, counting in readings if start != name
            ]
            best = max(
                candidates,
                key=lambda mark: (self._proof(mark), bool(START.search(mark.start))),
                default=None,
            )
            if LABEL.search(name) and "mention" not in self.wanted:
                continue
            if best and self._proof(best):
                known = best.counting.unit != UNITS[0]
                marks.append(replace(best, unit_known=known, stated_end=self._stated_end(best)))
            elif name not in self.numbers and (
                len(set(self._values(name))) > 1 or len(self._values(name)[0]) > 3
            ):
                marks.append(Mark(name))
        return preferred(
            list({self._values(mark.mention): mark for mark in marks[::-1]}.values())[::-1], lambda m: m.start
        )

    def _places(self, mark: Mark) -> tuple[Place, ...]:
        pairs = (
            (text, number_in(item.get(mark.start)), number_in(item.get(mark.end)))
            for text, item in self.samples
        )
        return tuple(
            None if start is None or end is None else text.place(start, end, mark.counting)
            for text, start, end in pairs
        )

    def _counts_items(self, name: str) -> bool:
        """Say whether a number goes up by one from each item of a record to the next."""
        steps = [
            (number_in(after.get(name)) or 0) - (number_in(before.get(name)) or 0)
            for (text, before), (other, after) in pairwise(self.samples)
            if text is other
        ]
        return len(steps) >= 10 and set(steps) == {1}

    def _readings(self) -> dict[tuple[Place, ...], Mark]:
        """The ways to read two of the numbers as offsets. Those that give the same entities are one."""
        numbers = [name for name in self.numbers if not (ID.search(name) or self._counts_items(name))]
        pairs = [
            (start, end)
            for start, end in product(
                self._choices("start", self.numbers), self._choices("end", self.numbers)
            )
            if start != end and ({start, end} <= set(numbers) or "start" in self.wanted)
        ]
        found: dict[tuple[Place, ...], Mark] = {}
        for start, end in preferred(pairs, lambda pair: START.search(pair[0]) and END.search(pair[1])):
            ends = (
                [self.wanted["ends"]]
                if "ends" in self.wanted
                else ENDS[2:]
                if "len" in end.lower()
                else ENDS[:2]
            )
            for counting in self._countings(ends):
                places = self._places(mark := Mark("", start, end, counting=counting))
                if places.count(None) <= len(places) * 0.05:
                    found.setdefault(places, mark)
        if self.samples[0][0].tokens:  # a text that comes as tokens is counted in them, if that fits
            return dict(preferred(list(found.items()), lambda item: item[1].counting.unit == "tokens"))
        return found

    def _beats(self, one: Sequence[Place], other: Sequence[Place]) -> bool:
        """Say whether one reading's entities are neater than another's, by more than chance."""
        texts = [text.text for text, _item in self.samples]

        if sum(map(_is_ragged, texts, one)) * 10 <= len(texts) <= sum(map(_is_ragged, texts, other)) * 2:
            return True
        gains = [_neatness(t, a) - _neatness(t, b) for t, a, b in zip(texts, one, other, strict=True)]
        better, worse = sum(gain > 0 for gain in gains), sum(gain < 0 for gain in gains)
        return better - worse >= max(3 * (better + worse) ** 0.5, 1) and worse * 4 <= better

    def counted(self) -> Mark | None:
        """The mark of items that have offsets and no mention."""
        readings = self._readings()
        fewest = min((places.count(None) for places in readings), default=0)
        left = [places for places in readings if not any(self._beats(other, places) for other in readings)]
        if not (left := preferred(left, lambda places: places.count(None) == fewest)):
            return None
        if left[1:]:
            raise two_readings([readings[places].settings() for places in left])
        mark = readings[left[0]]
        same = self._places(replace(mark, counting=mark.in_utf16)) == left[0]
        return replace(mark, unit_known="unit" in self.wanted or mark.counting.unit != UNITS[0] or not same)

    def labels(self, marks: Sequence[Mark]) -> list[str]:
        """The fields that may hold a label."""
        if "label" in self.wanted:
            return self._choices("label", self.strings + self.numbers)
        used = {self._values(mark.mention) for mark in marks if mark.mention}
        names = [n for n in self.strings if n not in self.numbers and not ID.search(n)]
        names = [n for n in names if self._values(n) not in used or LABEL.search(n)]
        return names or [name for name in self.numbers if LABEL.search(name)]

    def one_label(self, names: Sequence[str]) -> str:
        """Choose among such fields, or ask."""
        names = preferred(names, lambda name: len(set(self._values(name))) > 1)
        names = preferred(names, LABEL.search)
        if len(distinct := {self._values(name): name for name in names}) > 1:
            raise two_readings([{"label": name} for name in distinct.values()])
        return names[0]
