"""A CRF on character n-grams and dictionary hits, with no encoder at all. `feature_crf.py` fits it."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from extraction.models.decoding.arrays import Weights
from extraction.models.decoding.entities import TRANSITIONS
from extraction.models.decoding.extractor import Extractor, TokenLogits
from extraction.models.encoding.alignment import Aligner, Tokens
from extraction.models.serving import files
from extraction.spans import Example
from extraction.tags import tag_names

if TYPE_CHECKING:
    from extraction.models.card import ModelCard

_GRAMS = [(-2, -1), (-1, 0), (0, 1), (1, 2), (2, 3), (-2, 0), (-1, 1), (0, 2), (1, 3), (-1, 2)]

Table = dict[str, dict[str, float]]  # by feature or earlier tag, then by tag


class FeatureExtractor(Extractor):
    def __init__(self, card: "ModelCard", states: Table, transitions: Table) -> None:
        super().__init__(card, Aligner(None, by_character=bool(card.recipe.by_character)), 0)
        self._states, self._transitions = states, transitions
        self._tags = {tag: n for n, tag in enumerate(tag_names(card.labels, card.recipe.scheme or "BIOES"))}
        self._moves = np.array([[transitions.get(a, {}).get(b, 0.0) for b in self._tags] for a in self._tags])

    def weights(self) -> Weights:
        return {TRANSITIONS: self._moves}

    def describe(self, text: str, tokens: Tokens) -> list[list[str]]:
        """Name each token's features."""
        words = [text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True)]
        padded = ["^", "^", *(word.lower() for word in words), "$", "$"]
        hits = {at: hit for hit in self.lexicon.hits(text) for at in range(hit.start, hit.end)}
        described = []
        for at, (word, start, end) in enumerate(zip(words, tokens.starts, tokens.ends, strict=True)):
            features = [
                f"{n}={' '.join(padded[at + 2 + left : at + 2 + right])}"
                for n, (left, right) in enumerate(_GRAMS)
            ]
            features += [
                "any",
                f"shape={word.isdigit():d}{word.istitle():d}{word.isalpha():d}{word.isascii():d}",
                f"ends={word[-3:]}",
            ]
            if hit := hits.get(start):
                features.append(f"rule={hit.label}{hit.start == start:d}{hit.end == end:d}")
            described.append(features)
        return described

    def read(self, examples: Sequence[Example]) -> list[TokenLogits]:
        """Add up each token's weights as its logits."""
        logits = []
        for example in examples:
            text_logits, scores = self._blank(example.text)
            logits.append(text_logits)
            for at, features in enumerate(self.describe(example.text, text_logits.tokens)):
                row = [0.0] * len(self._tags)
                for feature in features:
                    for tag, weight in self._states.get(feature, {}).items():
                        row[self._tags[tag]] += weight
                scores[at] = row
        return logits

    def save(self, folder: Path) -> None:
        """Write the weights and the card."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / files.FEATURES).write_text(
            json.dumps([self._states, self._transitions], ensure_ascii=False), encoding="utf-8"
        )
        self.card.save(folder)
