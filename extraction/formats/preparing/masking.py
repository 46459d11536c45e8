"""Hiding personal numbers and names before a text is stored."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import ahocorasick

from extraction.errors import gettext_noop
from extraction.formats.preparing import layout
from extraction.spans import Example
from extraction.text import fold, inside_word

_ = gettext_noop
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


def holds_private_number(text: str) -> bool:
    """Say whether a text holds an ID number or a phone number."""
    return _PRIVATE.search(fold(text)) is not None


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
        """Mask the private parts of an example."""
        meta = {
            name: value
            if name == layout.KEY and layout.parts_of(example.meta)
            else self._masked(value, notes)
            for name, value in example.meta.items()
        }
        masked = replace(example, text=self._masked(example.text, notes), meta=meta)
        if any(self._found(str(example.id or ""))):  # masked, it would equal other ids
            notes[_("Ids left out, as they hold a number or a name to mask")] += 1
            masked.id = None
        return masked
