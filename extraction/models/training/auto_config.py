"""Filling in what a recipe leaves to the data, with the reasons, and how much work the result is."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from extraction.errors import gettext_noop
from extraction.models.presets import FEW_SHOT, RECIPES
from extraction.models.recipe import Recipe
from extraction.models.registry import METHODS
from extraction.spans import Example, flatten
from extraction.text import is_unspaced

_ = gettext_noop
CHINESE_ENCODER = "google-bert/bert-base-chinese"
ENGLISH_ENCODER = "google-bert/bert-base-cased"
NESTED_SHARE = 0.03  # of entities that one tag a token would lose
MANY_LABELS = 30
VERY_MANY_LABELS = 100
FEW_DOCUMENTS = 500
VERY_FEW_DOCUMENTS = 30  # about 5 examples a label; with more, which recipe wins depends on the data
ENOUGH_POOL = 1000  # for a student
LONGEST_SPAN = 30

REASONS = {
    "nested": _("GlobalPointer, because entities nest."),
    "very_many_labels": _("A softmax head, because there are very many labels."),
    "flat": _("BERT-CRF, because entities seldom nest."),
    "many_labels": _("BIO tags, because there are many labels."),
    "relations": _("A pointer network for the relations."),
    "student": _("A student that reads the pool first, because few documents are labelled."),
    "few_shot": _("A student that the quick learner teaches, because very few documents are labelled."),
}


def is_chinese(examples: Sequence[Example]) -> bool:
    """Say whether the texts are mainly in a script without spaces."""
    return is_unspaced("".join(example.text[:200] for example in examples[:1000]))


def default_encoder(examples: Sequence[Example]) -> str:
    """Choose the encoder by the texts' language."""
    return CHINESE_ENCODER if is_chinese(examples) else ENGLISH_ENCODER


def _wants_student(recipe: Recipe, documents: int, pool: int) -> bool:
    return recipe.pseudo is None and documents <= FEW_DOCUMENTS and pool >= ENOUGH_POOL


def _as_few_shot(recipe: Recipe, documents: int, pool: int) -> Recipe | None:
    """The few-shot recipe where it wins, unless its options were set by hand."""
    untouched = all(getattr(recipe, name) == getattr(RECIPES["auto"], name) for name in FEW_SHOT)
    wins = documents <= VERY_FEW_DOCUMENTS and _wants_student(recipe, documents, pool)
    return replace(recipe, pseudo="student", **FEW_SHOT) if wins and untouched else None


def choose(recipe: Recipe, examples: Sequence[Example], pool: int) -> tuple[Recipe, list[str]]:
    """Give the recipe with nothing left open, and the keys in REASONS of what was decided."""
    spans = [span for example in examples for span in example.entities]
    labels = len({span.label for span in spans})
    nested = len(spans) - sum(len(flatten(example.entities)) for example in examples)
    lengths = sorted(map(len, spans)) or [1]
    if nested > NESTED_SHARE * len(spans):
        head = ("pointer", "nested")
    elif labels > VERY_MANY_LABELS:
        head = ("softmax", "very_many_labels")
    else:
        head = ("crf", "flat")
    proposals: dict[str, tuple[Any, str]] = {
        "by_character": (is_chinese(examples), ""),
        "frozen_layers": (6 if len(examples) < FEW_DOCUMENTS else 0, ""),
        "head": head,
        "scheme": ("BIO", "many_labels") if labels > MANY_LABELS else ("BIOES", ""),
        "longest_span": (min(max(LONGEST_SPAN, lengths[int(0.999 * (len(lengths) - 1))]), 200), ""),
        "relations": ("pointer", "relations")
        if any(example.relations for example in examples)
        else ("none", ""),
        "pseudo": ("student", "student") if _wants_student(recipe, len(examples), pool) else ("none", ""),
    }
    reasons: list[str] = []
    if not spans:  # only categories, for which no student has been measured
        proposals["head"], proposals["pseudo"] = ("crf", ""), ("none", "")
    plain = spans and head[0] == "crf" and proposals["relations"][0] == "none"
    if plain and (few_shot := _as_few_shot(recipe, len(examples), pool)):
        recipe, reasons = few_shot, ["few_shot"]
    open_ = {name: proposal for name, proposal in proposals.items() if getattr(recipe, name) is None}
    chosen = replace(recipe, **{name: value for name, (value, _reason) in open_.items()})
    reasons = [reason for _value, reason in open_.values() if reason] + reasons
    return replace(chosen, encoder=recipe.encoder or default_encoder(examples)), reasons


def epochs_for(recipe: Recipe, rows: int) -> int:
    """Count the epochs that reach the recipe's fewest steps."""
    return max(recipe.epochs, math.ceil(recipe.min_steps / math.ceil(rows / recipe.batch_size)))


def work(recipe: Recipe, documents: int, characters: int, pool: int) -> float:
    """Estimate how many characters go through a full training step, from which a page estimates the time."""
    if not METHODS[recipe.method].pretrained:
        return characters / 20
    recipe = _as_few_shot(recipe, documents, pool) or recipe
    if recipe.frozen_layers == "all":
        return characters / 2
    one_model = characters * (1 + recipe.augment) * epochs_for(recipe, max(documents, 1))
    one_model *= 1 - 0.06 * min(recipe.frozen_layers or 0, 12)
    if recipe.fgm:
        one_model *= 2 - recipe.fgm_from
    teachers = recipe.folds + len(recipe.members)
    asks_for_student = recipe.pseudo not in (None, "none") and pool > 0
    if not teachers and (asks_for_student or _wants_student(recipe, documents, pool)):
        teachers = 1
    passes_over_pool = recipe.pretrain_epochs + (1 + teachers / 4 if teachers else 0)
    pool_characters = min(pool, recipe.pool_size) * characters / max(documents, 1)
    return one_model * (1 + teachers) + pool_characters * passes_over_pool
