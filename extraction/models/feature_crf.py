"""Fitting the CRF on n-grams and dictionary hits, which `decoding/features.py` runs.

CRFsuite fits the weights; our own CRF decodes with them, so spans get the same confidences as elsewhere.
"""

import tempfile
from collections import Counter
from contextlib import closing
from dataclasses import replace

import pycrfsuite

from extraction.models.card import ModelCard
from extraction.models.decoding.features import FeatureExtractor, Table
from extraction.models.inference.calibration import tune_on_dev
from extraction.models.recipe import Recipe
from extraction.models.training.auto_config import choose
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.spans import flatten
from extraction.tags import spans_to_tags

_SETTINGS = {"c1": 0.02, "c2": 0.05, "max_iterations": 80}


def _nested(flat: dict[tuple[str, str], float]) -> Table:
    weights: Table = {}
    for (first, tag), weight in flat.items():
        weights.setdefault(first, {})[tag] = weight
    return weights


def fit(data: TrainingData, recipe: Recipe, report: Report) -> FeatureExtractor:
    """Fit the CRF.

    CRFsuite knows no partial labels, so it learns only from texts that cover every label, if there are any.
    """
    recipe = replace(choose(recipe, data.examples, 0)[0], encoder="", head="crf")
    examples = [example for example in data.examples if not example.unknown_labels] or data.examples
    card = ModelCard(data.labels(), recipe, rules=list(data.rules), device="CPU")
    blank, trainer = FeatureExtractor(card, {}, {}), pycrfsuite.Trainer(params=_SETTINGS, verbose=False)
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
    tagger = FeatureExtractor(card, _nested(weights.state_features), _nested(weights.transitions))
    tune_on_dev(tagger, data.dev)
    return tagger
