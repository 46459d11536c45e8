"""A CRF on character n-grams and dictionary hits, with no encoder at all.

CRFsuite fits the weights; our own CRF decodes with them, so spans get the same confidences as elsewhere.
"""

import json
import tempfile
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pycrfsuite
import torch
from torch import nn

from extraction.models.card import ModelCard
from extraction.models.encoding.alignment import Aligner, Tokens
from extraction.models.encoding.encoder import device
from extraction.models.encoding.lexicon import Lexicon
from extraction.models.heads.task_heads import TaskHeads
from extraction.models.heads.token_tags import CrfHead
from extraction.models.inference.calibration import tune_on_dev
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger, TokenLogits
from extraction.models.training.auto_config import choose
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.spans import Example, flatten
from extraction.tags import spans_to_tags

FILE = "features.json"
_GRAMS = [(-2, -1), (-1, 0), (0, 1), (1, 2), (2, 3), (-2, 0), (-1, 1), (0, 2), (1, 3), (-1, 2)]
_SETTINGS = {"c1": 0.02, "c2": 0.05, "max_iterations": 80}

Weights = dict[str, dict[str, float]]  # by feature or earlier tag, then by tag


class FeatureTagger(Tagger):
    def __init__(self, card: ModelCard, states: Weights, transitions: Weights) -> None:
        nn.Module.__init__(self)  # it has no encoder to build on
        self.card, self._states, self._transitions = card, states, transitions
        self.aligner, self.lexicon = (
            Aligner(None, by_character=bool(card.recipe.by_character)),
            Lexicon(card.rules),
        )
        self.heads = TaskHeads(1, card)
        assert isinstance(self.heads.entities, CrfHead)
        self._tags = {tag: number for number, tag in enumerate(self.heads.entities.tags)}
        for before, row in transitions.items():
            for after, weight in row.items():
                self.heads.entities.crf.transitions.data[self._tags[before], self._tags[after]] = weight
        self.to(device())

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
            tokens, rows = self.aligner.tokenize(example.text), []
            for features in self.describe(example.text, tokens):
                rows.append([0.0] * len(self._tags))
                for feature in features:
                    for tag, weight in self._states.get(feature, {}).items():
                        rows[-1][self._tags[tag]] += weight
            logits.append(TokenLogits(example.text, tokens, torch.tensor(rows, device=device())))
        return logits

    def save(self, folder: Path) -> None:
        """Write the weights and the card."""
        folder.mkdir(parents=True, exist_ok=True)
        (folder / FILE).write_text(
            json.dumps([self._states, self._transitions], ensure_ascii=False), encoding="utf-8"
        )
        self.card.save(folder)


def _nested(flat: dict[tuple[str, str], float]) -> Weights:
    weights: Weights = {}
    for (first, tag), weight in flat.items():
        weights.setdefault(first, {})[tag] = weight
    return weights


def fit(data: TrainingData, recipe: Recipe, report: Report) -> Tagger:
    """Fit the CRF.

    CRFsuite knows no partial labels, so it learns only from texts that cover every label, if there are any.
    """
    recipe = replace(choose(recipe, data.examples, 0)[0], encoder="", head="crf")
    examples = [example for example in data.examples if not example.unknown_labels] or data.examples
    card = ModelCard(data.labels(), recipe, rules=list(data.rules))
    blank, trainer = FeatureTagger(card, {}, {}), pycrfsuite.Trainer(params=_SETTINGS, verbose=False)
    card.counts = dict(Counter(documents=len(examples), dev_documents=len(data.dev)), entities_left_out=0)
    for done, example in enumerate(examples):
        report({"stage": "training", "progress": done / len(examples)})
        tokens = blank.aligner.tokenize(example.text, flat := flatten(example.entities))
        card.counts["entities_left_out"] += len(example.entities) - len(flat)
        tags = spans_to_tags(filter(None, map(tokens.to_tokens, flat)), len(tokens), recipe.scheme or "BIOES")
        trainer.append(blank.describe(example.text, tokens), tags)
    with tempfile.TemporaryDirectory() as scratch, closing(pycrfsuite.Tagger()) as fitted:
        trainer.train(f"{scratch}/model")
        fitted.open(f"{scratch}/model")
        weights = fitted.info()
    tagger = FeatureTagger(card, _nested(weights.state_features), _nested(weights.transitions))
    tune_on_dev(tagger, data.dev)
    return tagger


def load(folder: Path) -> Tagger:
    """Open a folder that `save` wrote."""
    return FeatureTagger(ModelCard.load(folder), *json.loads((folder / FILE).read_bytes()))
