"""The recipes that have names, and reading a recipe that builds on one."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.models.recipe import Recipe

_ = gettext_noop


_OPEN = Recipe(head=None, scheme=None, pseudo=None)
ADAPTER_SCHEDULE: dict[str, Any] = {
    "epochs": 4,
    "min_steps": 150,
    "batch_size": 8,
    "batch_tokens": 1024,
    "head_rate": 3e-3,
}
_AUTO = replace(_OPEN, adapters=None, frozen_layers=None, pool_size=3000, go_on=True, **ADAPTER_SCHEDULE)


RECIPES = {
    "auto": _AUTO,
    "quick": Recipe(
        frozen_layers="all",
        layers=(0.5, 0.67, 0.83, 1.0),
        hidden=256,
        dropout=0.3,
        epochs=8,
        min_steps=100,
        head_rate=3e-3,
    ),
    "standard": Recipe(),
    "best": replace(_OPEN, pseudo="student", pool_size=10_000, fgm=0.5, fgm_from=0.5, post_process=True),
    # For huge pools: the whole encoder teaches a third of itself.
    "small": replace(_OPEN, keep_layers=4, members=({"keep_layers": 0},), pseudo="student", pool_size=20_000),
}


DEFAULT_RECIPE = "auto"


_PLAIN = Recipe(relations="none")


_FEW = replace(_PLAIN, batch_size=8, min_steps=150)


_QUICK_TEACHER = {
    name: getattr(RECIPES["quick"], name)
    for name in ("frozen_layers", "layers", "hidden", "dropout", *ADAPTER_SCHEDULE)
}


# The quick learner, which is hard to beat with so few labels, teaches the pool to a whole encoder.
FEW_SHOT: dict[str, Any] = {"members": (_QUICK_TEACHER,), "pool_size": 1500, "min_steps": 30, "dropout": 0.2}


METHOD_RECIPES = {
    "standard": RECIPES["standard"],
    "quick": RECIPES["quick"],
    "few-shot": replace(_PLAIN, **FEW_SHOT),
    "prompt": replace(_FEW, method="prompt", batch_size=2),
    "entlm": replace(_FEW, method="entlm", encoder_rate=1e-4, head_rate=1e-4),
    "features": replace(_PLAIN, method="features"),
    "bilstm": replace(
        _FEW,
        method="bilstm",
        lstm=128,
        dictionary=True,
        dropout=0.4,
        epochs=20,
        encoder_rate=3e-3,
        head_rate=5e-3,
    ),
    "generate": replace(_FEW, method="generate", encoder_rate=5e-4),
    "lightner": replace(_FEW, method="lightner", head_rate=1e-2),
    "template": replace(_FEW, method="template", encoder_rate=5e-4, batch_size=16),
    "tradaboost": replace(_PLAIN, method="tradaboost"),
    "warm-start": _PLAIN,
    "joint": _PLAIN,
}


BORROWING = ("tradaboost", "warm-start", "joint")  # these need a related project


DEFAULT_COMPARISON = ["quick", "features", "few-shot", "standard"]


def recipe_named(name: str) -> Recipe:
    """Find a preset or a method's recipe, or refuse."""
    if name not in (known := RECIPES | METHOD_RECIPES):
        message = _("There is no recipe “%(name)s”. Choose from: %(known)s.")
        raise Refused("unknown_recipe", message, name=name, known=", ".join(known)).at(field="recipe")
    return known[name]


def parse_recipe(stored: Any) -> Recipe:
    """Read a preset's name, or an object of options with the preset to start from under `base`."""
    if isinstance(stored, str):
        return recipe_named(stored)
    if not isinstance(stored, dict):
        raise Refused("bad_recipe", _("A recipe is a preset's name or an object of options.")).at(
            field="recipe"
        )
    changes = dict(stored)
    return recipe_named(str(changes.pop("base", DEFAULT_RECIPE))).changed(changes)


def read_recipe(name_or_file: str) -> Recipe:
    """Read a recipe from its name, or from a JSON file."""
    if not name_or_file.endswith(".json"):
        return recipe_named(name_or_file)
    try:
        return parse_recipe(json.loads(Path(name_or_file).read_bytes()))
    except ValueError as error:
        raise Refused("bad_recipe", _("%(name)s is not valid JSON."), name=name_or_file) from error
