"""What a user may ask for before a text is stored: cleaning, masking, and other names for labels."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import ahocorasick

from extraction.errors import gettext_noop
from extraction.records import check_text
from extraction.spans import Answer, Example, Relation, Span
from extraction.text import UNSPACED, fold, inside_word

_ = gettext_noop
# Letters and digits only: Chinese punctuation is meant to be wide.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}
_BLANKS = re.compile("(?:[^\\S\r\n]|[\u200b\u2060\ufeff])+")
_UNSPACED = re.compile(f"[{UNSPACED}]{{2}}")
_PRIVATE = re.compile(
    r"""(?<!\d)(?:
        [1-9]\d{5}[ ]?(?:19|20)\d\d[01]\d[0-3]\d[ ]?\d{3}[\dx]  # ID number
      | [1-9]\d{7}[01]\d[0-3]\d{4}                              # its old form, of 15 digits
      | (?:\+?86[- ]?)?1[3-9]\d[- ]?\d{4}[- ]?\d{4}             # mobile
      | (?:\(0\d{2,3}\)[ ]?|0\d{2,3}[- ]?)[2-9]\d{2,3}[- ]?\d{4}  # landline
      | [48]00[- ]?\d{3}[- ]?\d{4}
      | \+\d{1,3}(?:[- ]?\d){7,12}                              # abroad
      | (?:\(\d{3}\)[ ]?|\d{3}-)\d{3}-\d{4} | \d{3}-\d\d-\d{4}  # North America's phone and social security
    )(?!\d)""",
    re.VERBOSE,
)


def _changed(
    example: Example, entity: Callable[[Span], Span | None], relation: Callable[[str], str]
) -> Example:
    """With every author's answer changed. An entity that goes takes its relations with it."""

    def change(answer: Answer) -> Answer:
        spans: dict[Span, int] = {}
        changed = enumerate(map(entity, answer.entities))
        places = {number: spans.setdefault(span, len(spans)) for number, span in changed if span is not None}
        links = [
            Relation(places[link.head], places[link.tail], label, link.confidence)
            for link in answer.relations
            if link.head in places and link.tail in places and (label := relation(link.label))
        ]
        return Answer(list(spans), list(dict.fromkeys(links)), answer.author)

    final, own = change(example.answer), tuple(map(change, example.annotations))
    return replace(example, entities=final.entities, relations=final.relations, annotations=own)


def _edits(text: str) -> Iterator[tuple[int, int, str]]:
    """Each run of blanks, and what stays of it: one blank between words, and none elsewhere."""
    for found in _BLANKS.finditer(text):
        start, end = found.span()
        around = text[max(start - 1, 0) : start] + text[end : end + 1]
        needed = len(around.strip()) == 2 and not _UNSPACED.match(around) and any(map(str.isspace, found[0]))
        yield start, end, " " * needed


def clean(example: Example, notes: Counter[str]) -> Example:
    text, pieces, at = example.text.translate(_NARROW), [], 0
    starts, moves = [0], [(0, 0, 0)]  # from each start: the run's end, and its place and length afterwards
    length = 0
    for start, end, kept in _edits(text):
        pieces += [text[at:start], kept]
        length += start - at
        starts.append(start)
        moves.append((end, length, len(kept)))
        at, length = end, length + len(kept)
    cleaned = check_text("".join([*pieces, text[at:]]))
    if cleaned == example.text:
        return example
    notes[_("Texts changed by cleaning")] += 1

    def moved(offset: int, is_start: bool) -> int:
        """An edge in a run of blanks moves inward, past the blank that stays."""
        end, place, kept = moves[bisect_right(starts, offset) - 1]
        return place + kept + offset - end if offset > end else place + kept * is_start

    def carried(span: Span) -> Span | None:
        start, end = moved(span.start, True), moved(span.end, False)
        return replace(span, start=start, end=end) if start < end else None

    result = _changed(replace(example, text=cleaned), carried, lambda label: label)
    notes[_("Entities of blanks alone, removed by cleaning with their relations")] += len(
        example.entities
    ) - len(result.entities)
    return result


def relabel(example: Example, names: Mapping[str, str], notes: Counter[str]) -> Example:
    """Gives labels other names. One named "" is ignored, and so unknown in this text."""

    def renamed(span: Span) -> Span | None:
        return replace(span, label=name) if (name := names.get(span.label, span.label)) else None

    result = _changed(example, renamed, lambda label: names.get(label, label))
    ignored = {name for name, new in names.items() if not new}.difference(names.values())
    result.unknown_labels = frozenset(names.get(name) or name for name in example.unknown_labels) | ignored
    left_out = len(example.entities) + len(example.relations) - len(result.entities) - len(result.relations)
    notes[_("Entities and relations left out, as their labels are ignored or merged")] += left_out
    return result


class Masker:
    """Puts * for each character of an ID number, a phone number or a listed name, so that offsets hold."""

    def __init__(self, names: Sequence[str] = ()) -> None:
        self._names = ahocorasick.Automaton()
        for name in filter(None, (fold(name).strip() for name in names)):
            self._names.add_word(name, len(name))
        self._names.make_automaton()

    def _found(self, text: str) -> Iterator[tuple[int, int]]:
        folded = fold(text)
        yield from (found.span() for found in _PRIVATE.finditer(folded))
        for last, length in self._names.iter(folded) if len(self._names) else ():
            if not inside_word(text, last + 1 - length) and not inside_word(text, last + 1):
                yield last + 1 - length, last + 1

    def _masked(self, value: Any, notes: Counter[str]) -> Any:
        if isinstance(value, dict):
            return {key: self._masked(inner, notes) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._masked(inner, notes) for inner in value]
        if type(value) not in (str, int) or not (places := list(self._found(str(value)))):
            return value
        notes[_("Numbers and names masked")] += len(places)
        characters = list(str(value))
        for start, end in places:
            characters[start:end] = "*" * (end - start)
        return "".join(characters)

    def mask(self, example: Example, notes: Counter[str]) -> Example:
        return replace(
            example, text=self._masked(example.text, notes), meta=self._masked(example.meta, notes)
        )
