"""How much work a recipe is, from which a page estimates its time. No torch here.

The unit is one token in a step that trains every weight of a base-sized encoder.
"""

from dataclasses import replace

from extraction.models.recipe import Recipe
from extraction.models.registry import METHODS
from extraction.models.training.auto_config import Outline, epochs_for, fill_in, finishing
from extraction.models.training.going_on import NEW_EPOCHS, replayed

LAYERS = 12
READING = 0.27  # a token that only goes forward
ADAPTING = 0.68  # and one that trains adapters
HEAD_ALONE = 0.015
CURVE_POINT = 4500  # tokens that are read for one
EXPORT = 12_000


def _depth(recipe: Recipe) -> float:
    return min(recipe.keep_layers or LAYERS, LAYERS) / LAYERS


def _training(recipe: Recipe, tokens: float, passes: float) -> float:
    """Of so many passes over so many tokens. Those through frozen layers are made only once."""
    frozen = {"all": LAYERS, "third": LAYERS // 3}.get(str(recipe.frozen_layers), recipe.frozen_layers or 0)
    lower = min(int(frozen) / LAYERS, _depth(recipe))
    step = (ADAPTING if recipe.adapters else 1) * (2 - recipe.fgm_from if recipe.fgm else 1)
    return tokens * (lower * READING + passes * ((_depth(recipe) - lower) * step + HEAD_ALONE))


def _epochs(recipe: Recipe, data: Outline) -> int:
    return epochs_for(recipe, data.documents / recipe.rows_a_batch(data.tokens_each))


def _model(recipe: Recipe, data: Outline) -> float:
    return _training(recipe, data.documents * data.tokens_each * (1 + recipe.augment), _epochs(recipe, data))


def _around(recipe: Recipe, data: Outline, epochs: int) -> float:
    """The curve, the passes over dev, and the export."""
    dev = min(data.documents / 4, 500) * data.tokens_each
    points = 0 if recipe.is_quick else min(epochs, 10)
    return _depth(recipe) * ((points * CURVE_POINT + 2 * dev) * READING + EXPORT)


def work(asked: Recipe, data: Outline) -> float:
    """Estimate the work of training a model from nothing."""
    if not METHODS[asked.method].pretrained:
        return data.characters / 20
    recipe, _reasons = fill_in(asked, data)
    pool = min(data.pool, recipe.pool_size) * data.tokens_each
    plain = replace(recipe, folds=0, members=())
    teachers = [fill_in(plain.changed(changes), data)[0] for changes in recipe.members] + [
        plain
    ] * recipe.folds
    if pool and recipe.pseudo != "none" and not teachers:
        teachers = [plain]
    teaching = sum(_model(teacher, data) + pool * _depth(teacher) * READING for teacher in teachers)
    extra = teaching + recipe.pretrain_epochs * pool
    if teachers:
        recipe, extra = finishing(recipe), extra + _training(recipe, pool, 1)
    return _model(recipe, data) + extra + _around(recipe, data, _epochs(recipe, data))


def work_going_on(asked: Recipe, data: Outline, new: int) -> float:
    """Estimate the work of going on from a model that has learned all but so many of the documents."""
    recipe, _reasons = fill_in(asked, data)
    again = replayed(new, data.documents - new) * data.tokens_each
    learning = _training(recipe, new * data.tokens_each, NEW_EPOCHS) + _training(recipe, again, 1)
    return learning + _around(recipe, data, NEW_EPOCHS)
