"""Methods for few examples, beside the default tagger. Each module has `fit`, and what it gives can predict and save.

A module is imported only when its method is used, so none of this weighs on the default path.
"""

from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from extraction.errors import Refused, gettext_noop
from extraction.models.card import Card
from extraction.models.inference.prediction import Prediction
from extraction.models.recipe import Recipe
from extraction.models.training.data import Material
from extraction.spans import Example

if TYPE_CHECKING:
    from extraction.models.tagger import Tagger
    from extraction.models.training.loop import Report

_ = gettext_noop
_OWN_KIND = ("prompt", "entlm", "features")  # the others that serve are plain taggers once trained


class Model(Protocol):
    card: Card

    def predict(self, texts: Sequence[str | Example]) -> list[Prediction]: ...

    def save(self, folder: Path) -> None: ...


def fit(material: Material, recipe: Recipe, report: "Report" = lambda event: None, **options: Any) -> Model:
    """`options` go to the default trainer."""
    if recipe.method == "tagger":
        return import_module("extraction.models.training.pipeline").train(material, recipe, report, **options)  # type: ignore[no-any-return]
    model: Model = import_module(f"{__name__}.{recipe.method}").fit(material.cleaned(), recipe, report)
    return model


def load(folder: Path) -> "Tagger":
    recipe = Card.load(folder).recipe
    if not recipe.serves:
        raise Refused("not_servable", _("This method can be compared, but cannot serve."))
    module = f"{__name__}.{recipe.method}" if recipe.method in _OWN_KIND else "extraction.models.tagger"
    tagger: Tagger = import_module(module).load(folder)
    return tagger
