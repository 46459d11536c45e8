"""The quick learner: a CRF head on the frozen encoder, fitted in seconds."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from extraction.models import feature_crf
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.hub import fetch
from extraction.models.recipe import ALL_LAYERS, METHODS, RECIPES, Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.auto_config import default_encoder
from extraction.models.training.data import Material
from extraction.models.training.loop import Report
from extraction.models.training.pipeline import train


@lru_cache(maxsize=2)
def _frozen(folder: Path, layers: tuple[float, ...]) -> Encoder:
    encoder = Encoder(folder, layers)
    encoder.freeze(ALL_LAYERS)
    return encoder


def frozen_encoder(recipe: Recipe, progress: Callable[[float], None] = lambda share: None) -> Encoder:
    """Kept loaded between fits, with the outputs that it remembers."""
    return _frozen(fetch(recipe.encoder, progress), recipe.layers)


def fit_without_encoder(material: Material, report: Report) -> Tagger:
    """The stand-in on a machine that has no encoder."""
    return feature_crf.fit(material.cleaned(), METHODS["features"], report)


def fit_quickly(
    material: Material, recipe: Recipe = RECIPES["quick"], report: Report = lambda event: None
) -> Tagger:
    recipe = replace(recipe, encoder=recipe.encoder or default_encoder(material.examples))
    encoder = frozen_encoder(recipe, lambda share: report({"stage": "downloading", "progress": share}))
    return train(material, recipe, report, encoder=encoder)
