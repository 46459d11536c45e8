"""An expert's rules as features of each character, fed in beside the encoder."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from extraction.models.decoding.arrays import Floats
from extraction.spans import Span

GRAMS = range(2, 6)
FEATURES = 2 * len(GRAMS) + 3


class Lexicon:
    def __init__(self, stored: Sequence[dict[str, Any]]) -> None:
        """`stored` has the fields of each Rule."""
        self._terms: set[str] = set()
        self._matcher = None
        if stored:  # only then does an exported model need these libraries
            from pydantic import TypeAdapter

            from extraction.rules.matcher import Matcher, Rule

            rules = TypeAdapter(list[Rule]).validate_python(stored)
            self._terms = {term for rule in rules if rule.label for term in rule.terms if len(term) in GRAMS}
            self._matcher = Matcher(rules)

    def hits(self, text: str) -> set[Span]:
        """Find where the rules fire."""
        return set(self._matcher.find(text)) if self._matcher else set()

    def features(self, text: str) -> Floats:
        """Compute each character's features.

        (characters, FEATURES): which n-grams starting and ending here are terms, and where a rule fires.
        """
        marks = []
        for column, size in enumerate(GRAMS):
            for at in range(len(text) - size + 1):
                if text[at : at + size] in self._terms:
                    marks += [(at, column), (at + size - 1, len(GRAMS) + column)]
        for hit in self.hits(text):
            marks += [(hit.start, -3), (hit.end - 1, -2), *((at, -1) for at in range(hit.start, hit.end))]
        features = np.zeros((len(text), FEATURES), np.float32)
        features[[at for at, _column in marks], [column for _at, column in marks]] = 1
        return features
