"""How a model is trained. No torch here, so that the web process can list and check recipes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from extraction.errors import Refused, gettext_noop
from extraction.spans import Example
from extraction.tags import Scheme
from extraction.text import is_unspaced

_ = gettext_noop
CHINESE_ENCODER = "google-bert/bert-base-chinese"
ENGLISH_ENCODER = "google-bert/bert-base-cased"


@dataclass(frozen=True)
class Recipe:
    encoder: str = ""  # a hub name or a folder; by default chosen by the language of the data
    by_character: bool | None = None  # one token a character; by default for Chinese
    scheme: Scheme = "BIOES"
    epochs: int = 5
    min_steps: int = 200  # small data gets more epochs
    batch_size: int = 16
    encoder_rate: float = 5e-5
    head_rate: float = 2e-3
    warm_up: float = 0.1
    dropout: float = 0.1
    seed: int = 0

    def for_data(self, examples: Sequence[Example]) -> "Recipe":
        """Fill in what was left for the data to decide."""
        chinese = is_unspaced("".join(example.text[:200] for example in examples[:1000]))
        return replace(
            self,
            encoder=self.encoder or (CHINESE_ENCODER if chinese else ENGLISH_ENCODER),
            by_character=chinese if self.by_character is None else self.by_character,
        )

    def epochs_for(self, steps_per_epoch: int) -> int:
        return max(self.epochs, math.ceil(self.min_steps / steps_per_epoch))


RECIPES = {"standard": Recipe()}
DEFAULT_RECIPE = "standard"


def recipe_named(name: str) -> Recipe:
    if name not in RECIPES:
        message = _("There is no recipe “%(name)s”. Choose from: %(known)s.")
        raise Refused("unknown_recipe", message, name=name, known=", ".join(RECIPES)).at(field="recipe")
    return RECIPES[name]
