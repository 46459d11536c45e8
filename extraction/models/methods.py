"""Fitting and loading a model of any method in the registry."""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from extraction.errors import Refused
from extraction.errors import gettext_noop as _
from extraction.models.card import ModelCard
from extraction.models.hardware import gpu_name
from extraction.models.inference.prediction import Prediction
from extraction.models.recipe import Recipe
from extraction.models.registry import METHODS
from extraction.models.serving.files import runs_without_torch
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report, ignore
from extraction.spans import Example

if TYPE_CHECKING:
    from extraction.models.decoding.extractor import Extractor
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
    method, data = METHODS[recipe.method], data.cleaned()
    if not (method.learns_choices or data.labels()):
        raise Refused("nothing_to_learn", _("This method learns only entities, and there are none."))
    trainer = getattr(import_module(f"extraction.models.{method.module}"), method.trainer)
    model: Model = trainer(data, recipe, report, **({"checkpoints": checkpoints} if method.resumes else {}))
    return model


def servable_card(folder: Path) -> ModelCard:
    """Read a folder's card, refusing a method that cannot serve."""
    if not (card := ModelCard.load(folder)).recipe.serves:
        raise Refused("not_servable", _("This method can be compared, but cannot serve."))
    return card


def tagger_class(recipe: Recipe) -> type["Tagger"]:
    """Import the class that runs a recipe's models in torch."""
    module, _dot, name = METHODS[recipe.method].tagger.rpartition(".")
    kind: type[Tagger] = getattr(import_module(f"extraction.models.{module}"), name)
    return kind


def load(folder: Path, *, gpu: bool = True) -> "Extractor":
    """Open a model folder for prediction: with torch on a GPU, or if it has no graphs, and otherwise without."""
    card = servable_card(folder)
    on_gpu = gpu and (folder / "model.safetensors").exists() and gpu_name()
    if runs_without_torch(folder) and not on_gpu:
        from extraction.models.serving.graphs import open_without_torch

        return open_without_torch(folder, card)
    return tagger_class(card.recipe).load(folder)
