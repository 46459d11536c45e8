"""Working out a mapping from a file's first records. Mentions prove a reading; where two readings fit, it asks."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import pairwise, permutations, product, takewhile
from typing import Any, TypeVar

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Record
from extraction.formats.entity_lists.mapping import (
    ENDS,
    UNITS,
    Counting,
    Group,
    Mapping,
    Mark,
    Text,
    fields_of,
    items_in,
    number_in,
    written,
)
from extraction.text import inside_word

_ = gettext_noop
T = TypeVar("T")
Sample = tuple[Text, Record]  # an item, with its record's text
Place = tuple[int, int] | None
SETTINGS = ("text", "list", "mention", "start", "end", "label", "unit", "base", "ends")
_SAMPLES = 400  # items of each list
_FIELDS = 12  # of an item; with more numbers than this, it is no entity
_MOST = 0.8
_TEXT = re.compile(r"text|content|sent|token|words|文本|正文", re.IGNORECASE)
_LIST = re.compile(
    r"entit|(?<![a-z])ner|relation|spo|triple|mention|label|annot|span|实体|关系", re.IGNORECASE
)
_LABEL = re.compile(
    r"(type|label|tag|class|category|role|relation|predicate|类型|类别|标签|关系)(_?name|s|s\.0)?$",
    re.IGNORECASE,
)
_START = re.compile(r"start|begin|from|offset|起|开始", re.IGNORECASE)
_END = re.compile(r"end|stop|(?<![a-z])to(?![a-z])|len|止|结束", re.IGNORECASE)
_ID = re.compile(r"(?<![a-z])(id|ID)$|[a-z]Id$|^(head|tail|child)$")  # the last, as numbers
_TAIL = re.compile(r"tail|obj|^t(\.|$)|2|target|尾|客", re.IGNORECASE)


def settings_in(option: str) -> dict[str, str]:
    """Read the option `mapping`, such as `text=body; ends=included`."""
    pairs = [part.partition("=") for part in re.split("[;；]", option) if part.strip()]
    settings = {name.strip(): value.strip() for name, _equals, value in pairs}
    allowed = {"unit": UNITS, "ends": ENDS, "base": ("0", "1")}
    if not all(
        name in SETTINGS and value and value in allowed.get(name, [value]) for name, value in settings.items()
    ):
        message = _(
            "Write the mapping as name=value, with ; between. The names are text, list, mention, start, end and label "
            "for fields; unit (characters, utf16, tokens); base (0, 1); and ends (excluded, included, length)."
        )
        raise Refused("bad_mapping", message).at(field="mapping")
    return settings


def _two_readings(readings: Sequence[dict[str, Any]]) -> Refused:
    first, second = (
        {k: v for k, v in one.items() if other.get(k) != v} for one, other in permutations(readings[:2])
    )
    message = _("Two readings fit this file. Give the mapping as “%(first)s” or as “%(second)s”.")
    return Refused("mapping_needed", message, first=written(first), second=written(second)).at(
        field="mapping"
    )


def _preferred(among: Sequence[T], good: Callable[[T], Any]) -> list[T]:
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


class _List:
    """The items of one list, across the first records."""

    def __init__(self, samples: Sequence[Sample], wanted: dict[str, str]) -> None:
        self.samples, self.wanted = samples[:_SAMPLES], wanted
        names = list({name: None for _text, item in self.samples for name in item})[: _FIELDS * 4]
        self.numbers = [
            n for n in names if self._share(lambda _text, v: number_in(v) is not None, n) >= _MOST
        ][:_FIELDS]
        self.strings = [n for n in names if self._share(lambda _text, v: type(v) is str and v, n) >= _MOST]
        self.lists = [n for n in names if any(type(item.get(n)) is list for _text, item in self.samples)]

    def _share(self, test: Callable[[Text, Any], Any], name: str) -> float:
        return sum(bool(test(text, item.get(name))) for text, item in self.samples) / len(self.samples)

    def _values(self, name: str) -> tuple[str, ...]:
        return tuple(repr(item.get(name)) for _text, item in self.samples)

    def _choices(self, setting: str, among: Sequence[T]) -> list[T]:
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
                key=lambda mark: (self._proof(mark), bool(_START.search(mark.start))),
                default=None,
            )
            if _LABEL.search(name) and "mention" not in self.wanted:
                continue
            if best and self._proof(best):
                marks.append(replace(best, unit_known=best.counting.unit != UNITS[0]))
            elif name not in self.numbers and (
                len(set(self._values(name))) > 1 or len(self._values(name)[0]) > 3
            ):
                marks.append(Mark(name))
        return _preferred(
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
        numbers = [name for name in self.numbers if not (_ID.search(name) or self._counts_items(name))]
        pairs = [
            (start, end)
            for start, end in product(
                self._choices("start", self.numbers), self._choices("end", self.numbers)
            )
            if start != end and ({start, end} <= set(numbers) or "start" in self.wanted)
        ]
        found: dict[tuple[Place, ...], Mark] = {}
        for start, end in _preferred(pairs, lambda pair: _START.search(pair[0]) and _END.search(pair[1])):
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
            return dict(_preferred(list(found.items()), lambda item: item[1].counting.unit == "tokens"))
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
        if not (left := _preferred(left, lambda places: places.count(None) == fewest)):
            return None
        if left[1:]:
            raise _two_readings([readings[places].settings() for places in left])
        mark = readings[left[0]]
        same = self._places(replace(mark, counting=mark.counting._replace(unit="utf16"))) == left[0]
        return replace(mark, unit_known="unit" in self.wanted or mark.counting.unit != UNITS[0] or not same)

    def labels(self, marks: Sequence[Mark]) -> list[str]:
        """The fields that may hold a label."""
        if "label" in self.wanted:
            return self._choices("label", self.strings + self.numbers)
        used = {self._values(mark.mention) for mark in marks if mark.mention}
        names = [n for n in self.strings if n not in self.numbers and not _ID.search(n)]
        names = [n for n in names if self._values(n) not in used or _LABEL.search(n)]
        return names or [name for name in self.numbers if _LABEL.search(name)]

    def one_label(self, names: Sequence[str]) -> str:
        """Choose among such fields, or ask."""
        names = _preferred(names, lambda name: len(set(self._values(name))) > 1)
        names = _preferred(names, _LABEL.search)
        if len(distinct := {self._values(name): name for name in names}) > 1:
            raise _two_readings([{"label": name} for name in distinct.values()])
        return names[0]


def _relations(path: str, items: _List, marks: Sequence[Mark]) -> Group | None:
    """A field that starts like one end's mention, as `h.type` or `head_type` does, is that end's type."""
    labels = items.labels(marks)
    head, tail = sorted(marks, key=lambda mark: bool(_TAIL.search(mark.mention)))

    def typed(mark: Mark, other: Mark) -> Mark:
        shared = sum(
            1
            for _pair in takewhile(
                lambda pair: pair[0] == pair[1], zip(mark.mention, other.mention, strict=False)
            )
        )
        stem = mark.mention[:shared] + re.split(r"[._]", mark.mention[shared:])[0]
        own = [
            name for name in labels if re.match(rf"{re.escape(stem)}([._A-Z])", name) and _LABEL.search(name)
        ]
        return replace(mark, label=own[0]) if own else mark

    ends = [typed(head, tail), typed(tail, head)]
    others = [name for name in labels if name not in (ends[0].label, ends[1].label)]
    return Group(path, ends, items.one_label(others)) if others else None


def _group(
    path: str, samples: Sequence[Sample], wanted: dict[str, str], *, nested: bool = False
) -> Group | None:
    if not samples:
        return None
    items = _List(samples, wanted)
    marks = items.mentioned()
    if marks and not marks[0].start:
        # Wordings alone are weak proof. Beside offsets that do not fit them, they prove that we do not understand.
        has_offsets = any(
            _START.search(name) or _END.search(name) or name[-1].isdigit() for name in items.numbers
        )
        if has_offsets or not (_LIST.search(path) or "list" in wanted):
            return None
    if len(marks) == 2:
        return _relations(path, items, marks)
    if (
        not items.labels(marks)
        or not path
        or marks[2:]
        or not (mark := marks[0] if marks else items.counted())
    ):
        return None
    arguments = None
    for name in items.lists if mark.start and not nested else ():
        inner = [(text, each) for text, item in items.samples for each in items_in(item, name)]
        if (found := _group(name, inner, {}, nested=True)) and found.marks[0].start:
            arguments = found
    return Group(path, [replace(mark, label=items.one_label(items.labels([mark])))], arguments=arguments)


def _groups(records: Sequence[Record], text: str, wanted: dict[str, str]) -> Iterator[Group]:
    texts = []
    for record in records:
        with suppress(Refused):  # the reading reports it
            texts.append(
                (Text(record.get(text)), {k: v for k, v in record.items() if k != text and k[:5] != "meta."})
            )
    paths = list(
        {path: None for _text, record in texts for path, value in record.items() if type(value) is list}
    )
    found = False
    for path in [wanted["list"]] if "list" in wanted else paths[: _FIELDS * 4]:
        if group := _group(
            path, [(each, item) for each, record in texts for item in items_in(record, path)], wanted
        ):
            found = True
            yield group
    if not found and (group := _group("", texts, {})) and all(mark.start for mark in group.marks):
        yield group


def _length(value: Any) -> int:
    if type(value) is list and all(type(token) is str for token in value):
        return sum(map(len, value)) + len(value)
    return len(value) if type(value) is str else 0


def mapping_of(rows: Sequence[Any], wanted: dict[str, str]) -> Mapping | None:
    """Work out the mapping of these records, within what the user wants. None if they list no entities."""
    records = [fields_of(row) for row in rows]
    lengths = {
        name: sum(_length(r.get(name)) for r in records)
        for name in {k: None for r in records[:20] for k in r}
    }
    texts = sorted((name for name in lengths if lengths[name]), key=lengths.__getitem__, reverse=True)[:4]
    if "text" in wanted or lengths.get("text"):
        texts = [wanted.get("text", "text")]
    mappings, questions = [], {}
    for text in texts:
        try:
            # Entities first, so that relations find their ends' types.
            if groups := sorted(_groups(records, text, wanted), key=lambda group: bool(group.relation)):
                mappings.append(Mapping(text, groups))
        except Refused as question:
            questions[text] = question
    if proven := [found for found in mappings if found.groups[0].marks[0].mention]:
        return max(proven, key=lambda found: bool(found.groups[0].marks[0].start))
    fitting = _preferred([*(found.text for found in mappings), *questions], _TEXT.search)
    if fitting[1:]:
        raise _two_readings([{"text": text} for text in fitting])
    if fitting and fitting[0] in questions:
        raise questions[fitting[0]]
    return next((found for found in mappings if found.text == fitting[0]), None)
