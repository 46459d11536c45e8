"""Filling in what a recipe leaves to the data, with the reasons."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from extraction.errors import gettext_noop
from extraction.models.presets import ADAPTER_SCHEDULE, FEW_SHOT, RECIPES
from extraction.models.recipe import Recipe
from extraction.spans import Example, flatten
from extraction.text import is_unspaced

_ = gettext_noop
CHINESE_ENCODER = "google-bert/bert-base-chinese"
ENGLISH_ENCODER = "FacebookAI/roberta-base"
NESTED_SHARE = 0.03  # of entities that one tag a token would lose
MANY_LABELS = 30
VERY_MANY_LABELS = 100
LONGEST_SPAN = 30
ADAPTER_RANK = 16
FEWEST_ADAPTED_LAYERS = 4  # a smaller encoder has too little for adapters to build on, and is quick anyway
CHARACTERS_A_TOKEN = 4.5  # in a script with spaces
SENTENCE_TOKENS = 60  # a longer text counts as several sentences
# In sentences:
FEW = 500
VERY_FEW = 30  # about 5 examples a label; with more, which recipe wins depends on the data
ENOUGH_POOL = 1000  # for a student

REASONS = {
    "nested": _("GlobalPointer, because entities nest."),
    "very_many_labels": _("A softmax head, because there are very many labels."),
    "flat": _("BERT-CRF, because entities seldom nest."),
    "many_labels": _("BIO tags, because there are many labels."),
    "relations": _("A pointer network for the relations."),
    "student": _("A student that reads the pool first, because few documents are labelled."),
    "few_shot": _("A student that the quick learner teaches, because very few documents are labelled."),
    "went_on": _("It went on from the model before it, since work had only been added."),
}


@dataclass(frozen=True)
class Outline:
    """What the choices depend on. A page can find it out without reading every text."""

    documents: int
    characters: int
    pool: int  # documents, which are taken to be as long as the labelled ones
    chinese: bool = True
    labels: int = 1
    nests: bool = False
    relations: bool = False
    longest_span: int = 1
    encoder_layers: int = 12

    @classmethod
    def of(cls, examples: Sequence[Example], pool: int) -> Self:
        """Outline these examples."""
        spans = [span for example in examples for span in example.entities]
        nested = len(spans) - sum(len(flatten(example.entities)) for example in examples)
        lengths = sorted(map(len, spans)) or [1]
        return cls(
            documents=len(examples),
            characters=sum(len(example.text) for example in examples),
            pool=pool,
            chinese=is_unspaced("".join(example.text[:200] for example in examples[:1000])),
            labels=len({span.label for span in spans}),
            nests=nested > NESTED_SHARE * len(spans),
            relations=any(example.relations for example in examples),
            longest_span=lengths[int(0.999 * (len(lengths) - 1))],
        )

    @property
    def encoder(self) -> str:
        return CHINESE_ENCODER if self.chinese else ENGLISH_ENCODER

    @property
    def tokens_each(self) -> float:
        return self.characters / (1 if self.chinese else CHARACTERS_A_TOKEN) / max(self.documents, 1)

    def sentences(self, documents: int) -> float:
        """Count so many documents in sentences."""
        return documents * max(self.tokens_each / SENTENCE_TOKENS, 1)


def _head(data: Outline) -> tuple[str, str]:
    if data.nests:
        return "pointer", "nested"
    if data.labels > VERY_MANY_LABELS:
        return "softmax", "very_many_labels"
    return "crf", "flat" if data.labels else ""


def _with_student(recipe: Recipe, data: Outline) -> tuple[Recipe, str]:
    """Settle `pseudo`. With only categories to learn, no student has been measured."""
    labelled = data.sentences(data.documents)
    if not data.labels or labelled > FEW or data.sentences(data.pool) < ENOUGH_POOL:
        return replace(recipe, pseudo="none"), ""
    untouched = all(getattr(recipe, name) == getattr(RECIPES["auto"], name) for name in FEW_SHOT)
    if labelled <= VERY_FEW and untouched and _head(data)[0] == "crf" and not data.relations:
        recipe, reason = replace(recipe, **FEW_SHOT), "few_shot"
    else:
        reason = "student"
    return replace(
        recipe, pseudo="student", pool_size=math.ceil(recipe.pool_size / data.sentences(1))
    ), reason


def _with_adapters(recipe: Recipe, data: Outline) -> Recipe:
    """Settle `adapters`: not where an option was set that acts on the encoder's own weights."""
    own_weights = recipe.fgm or recipe.encoder_rate != Recipe.encoder_rate or recipe.is_quick
    if not own_weights and data.encoder_layers >= FEWEST_ADAPTED_LAYERS:
        return replace(recipe, adapters=ADAPTER_RANK)
    # Those need the longer schedule, but for what was set by hand.
    untouched = [name for name, value in ADAPTER_SCHEDULE.items() if getattr(recipe, name) == value]
    return replace(recipe, adapters=0, **{name: getattr(RECIPES["standard"], name) for name in untouched})


def fill_in(recipe: Recipe, data: Outline) -> tuple[Recipe, list[str]]:
    """Give the recipe with nothing left open, and the keys in REASONS of what was decided."""
    recipe, student = _with_student(recipe, data) if recipe.pseudo is None else (recipe, "")
    if recipe.adapters is None:
        recipe = _with_adapters(recipe, data)
    proposals: dict[str, tuple[Any, str]] = {
        "by_character": (data.chinese, ""),
        "frozen_layers": ("third" if recipe.adapters and not recipe.keep_layers else 0, ""),
        "head": _head(data),
        "scheme": ("BIO", "many_labels") if data.labels > MANY_LABELS else ("BIOES", ""),
        "longest_span": (min(max(LONGEST_SPAN, data.longest_span), 200), ""),
        "relations": ("pointer", "relations") if data.relations else ("none", ""),
    }
    open_ = {name: proposal for name, proposal in proposals.items() if getattr(recipe, name) is None}
    chosen = replace(recipe, **{name: value for name, (value, _reason) in open_.items()})
    reasons = [reason for _value, reason in open_.values() if reason] + [student] * bool(student)
    return replace(chosen, encoder=recipe.encoder or data.encoder), reasons


def choose(recipe: Recipe, examples: Sequence[Example], pool: int) -> tuple[Recipe, list[str]]:
    """Fill in a recipe for these examples."""
    return fill_in(recipe, Outline.of(examples, pool))


def finishing(recipe: Recipe) -> Recipe:
    """Give the recipe for a model that already does the task. At adapters' full rate it would unlearn much."""
    if not recipe.adapters:
        return recipe
    return replace(
        recipe,
        epochs=min(recipe.epochs, 3),
        min_steps=recipe.min_steps // 2,
        adapter_rate=recipe.adapter_rate / 4,
        head_rate=recipe.head_rate / 4,
    )


def epochs_for(recipe: Recipe, batches: float) -> int:
    """Count the epochs, of so many batches, that reach the recipe's fewest steps."""
    return max(recipe.epochs, math.ceil(recipe.min_steps / max(math.ceil(batches), 1)))
