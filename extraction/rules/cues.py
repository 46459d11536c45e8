"""Cues that set an attribute of the entities beside them, as 无 does for all three in 无发热、咳嗽、呕吐."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass, replace
from itertools import product

from extraction.rules.matcher import Matcher, Rule
from extraction.spans import Span, flatten

_LONGEST_GAP = 80
_QUESTION = re.compile("有无|有否|是否")  # these ask, so their second character alone is no cue
# A Chinese comma ends a list: in 无发热，咳嗽三天 the cough is there.
_AND = r"(?:、|/|以及|[及和或与]| ?(?:,(?= ?[a-z])(?: (?:and|or|nor) )?| (?:and|or|nor) )) ?"
# An item that nobody marked, or what trails one, as 病史 does. It is short, so it holds no clause.
_ITEM = r"(?:(?:(?![但有伴])[\u4e00-\u9fff]){1,4}| ?(?!but\b)[a-z]+(?: [a-z]+)?)"
_BETWEEN_ITEMS = re.compile(rf"(?:{_ITEM}?{_AND}(?:{_ITEM}{_AND}){{0,3}})?(?:明显)?", re.IGNORECASE)
_AFTER_CUE = re.compile(
    rf"[ :：]?(?:[有过]|(?:any|an?|history of) )?(?:明显|明确)?(?:{_ITEM}{_AND}){{0,3}}", re.IGNORECASE
)
_BEFORE_CUE = re.compile(r"[ :：(（]{0,2}(?:均|都)?(?:为|呈|(?:is|are|was|were) )?", re.IGNORECASE)


@dataclass(frozen=True)
class Cue:
    rule: Rule  # finds the cue's wordings
    values: Mapping[str, str]  # by attribute
    labels: Set[str]  # of the entities that take them
    follows: bool = False  # it stands after the entities, as 阴性 does


def _is_gap(pattern: re.Pattern[str], text: str, start: int, end: int) -> bool:
    return end - start <= _LONGEST_GAP and pattern.fullmatch(text, start, end) is not None


def _list_beside(text: str, outer: Sequence[Span], hit: Span, follows: bool) -> Iterator[Span]:
    """Walk from a cue along the entities that stand next to it, and next to each other as in a list."""
    before = bisect_right(outer, hit.start, key=lambda span: span.end)
    after = bisect_left(outer, hit.end, key=lambda span: span.start)
    if before != after:  # the wording is part of an entity, as in 无菌性脑膜炎
        return
    if _QUESTION.fullmatch(text, max(hit.start - 1, 0), hit.end) and hit.end - hit.start == 1:
        return
    last, gap = hit, _BEFORE_CUE if follows else _AFTER_CUE
    for number in range(before - 1, -1, -1) if follows else range(after, len(outer)):
        left, right = (outer[number], last) if follows else (last, outer[number])
        if not _is_gap(gap, text, left.end, right.start):
            return
        last, gap = outer[number], _BETWEEN_ITEMS
        yield last


def with_value(span: Span, name: str, value: str, confidence: float) -> Span:
    """Suggest a value. One that was given, or that a model is surer of, stays."""
    if name in span.attributes and span.attribute_confidence.get(name, 1) >= confidence:
        return span
    return replace(
        span,
        attributes={**span.attributes, name: value},
        attribute_confidence={**span.attribute_confidence, name: confidence},
    )


class Cues:
    """Of overlapping cues the longer wins, so 不能否认 can say otherwise than 否认. A stop list hides them."""

    def __init__(self, cues: Sequence[Cue], stops: Sequence[Rule] = ()) -> None:
        rivals: dict[tuple[str, str], list[Cue]] = defaultdict(list)
        for cue in cues:
            for label, name in product(cue.labels, cue.values):
                rivals[label, name].append(cue)
        self._finders: dict[str, list[tuple[str, list[Cue], Matcher]]] = defaultdict(list)
        for (label, name), own in rivals.items():
            numbered = [replace(cue.rule, label=str(number)) for number, cue in enumerate(own)]
            self._finders[label].append((name, own, Matcher([*numbered, *stops])))

    def apply(self, text: str, spans: Sequence[Span]) -> list[Span]:
        """Give the same entities in the same order, with the values that the text's cues set."""
        result, outer = list(spans), flatten(spans) if self._finders else []
        for label in {span.label for span in spans} & self._finders.keys():
            for name, cues, matcher in self._finders[label]:
                chosen: dict[int, tuple[str, float]] = {}  # for each character of the entities reached
                for hit in matcher.find(text):
                    cue = cues[int(hit.label)]
                    for item in _list_beside(text, outer, hit, cue.follows):
                        chosen |= dict.fromkeys(
                            range(item.start, item.end), (cue.values[name], hit.confidence or 0)
                        )
                for number, span in enumerate(result):
                    if span.label == label and span.start in chosen:
                        result[number] = with_value(span, name, *chosen[span.start])
        return result
