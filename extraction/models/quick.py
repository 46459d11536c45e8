"""The quick learner: a CRF head on the frozen encoder, fitted in seconds."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from extraction.models import feature_crf
from extraction.models.decoding.extractor import Extractor
from extraction.models.encoding.devices import device
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.hub import fetch
from extraction.models.presets import METHOD_RECIPES, RECIPES
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.auto_config import Outline
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report, ignore
from extraction.models.training.pipeline import train


@lru_cache(maxsize=2)
def _frozen(folder: Path, layers: tuple[float, ...]) -> Encoder:
    encoder = Encoder(folder, layers)
    encoder.freeze("all")
    return encoder.to(device())


def frozen_encoder(recipe: Recipe, progress: Callable[[float], None] = lambda share: None) -> Encoder:
    """Load the frozen encoder, which is kept between fits with the outputs that it remembers."""
    return _frozen(fetch(recipe.encoder, progress), recipe.layers)


def fit_without_encoder(data: TrainingData, report: Report) -> Extractor:
    """Fit the stand-in, on a machine that has no encoder."""
    return feature_crf.fit(data.cleaned(), METHOD_RECIPES["features"], report)


def fit_quickly(data: TrainingData, recipe: Recipe = RECIPES["quick"], report: Report = ignore) -> Tagger:
    """Fit a head on the shared frozen encoder."""
    recipe = replace(recipe, encoder=recipe.encoder or Outline.of(data.examples, 0).encoder)
    encoder = frozen_encoder(recipe, lambda share: report({"stage": "downloading", "progress": share}))
    return train(data, recipe, report, encoder=encoder)
