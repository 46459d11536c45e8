"""Fitting and loading a model of any method in the registry."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from extraction.errors import Refused
from extraction.errors import gettext_noop as _
from extraction.models.card import ModelCard
from extraction.models.inference.prediction import Prediction
from extraction.models.recipe import Recipe
from extraction.models.registry import METHODS
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report, ignore
from extraction.spans import Example

if TYPE_CHECKING:
    from extraction.models.tagger import Tagger


class Model(Protocol):
    """What every method's `fit` gives."""

    card: ModelCard

    def predict(self, texts: Sequence[str | Example]) -> list[Prediction]: ...

    def save(self, folder: Path) -> None: ...


def fit(
    data: TrainingData, recipe: Recipe, report: Report = ignore, checkpoints: Path | None = None
) -> Model:
    """Train a model by its recipe's method. Only the default method can resume from `checkpoints`."""
    method = METHODS[recipe.method]
    trainer = getattr(import_module(f"extraction.models.{method.module}"), method.trainer)
    model: Model = trainer(
        data.cleaned(), recipe, report, **({"checkpoints": checkpoints} if method.resumes else {})
    )
    return model


def load(folder: Path) -> "Tagger":
    """Open a model folder for prediction."""
    if not (loader := METHODS[ModelCard.load(folder).recipe.method].loader):
        raise Refused("not_servable", _("This method can be compared, but cannot serve."))
    tagger: Tagger = import_module(f"extraction.models.{loader}").load(folder)
    return tagger
