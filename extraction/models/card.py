"""quandian.json: what a model folder says about itself."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, TypedDict

from extraction.errors import Refused, gettext_noop
from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import Names
from extraction.models.recipe import Recipe, known_options

_ = gettext_noop
FILE = "quandian.json"
FORMAT = 2

# By entity label, then by attribute: its values. "" is among them if it may be left unsaid.
AttributeChoices = dict[str, dict[str, list[str]]]


class CategoryGroup(TypedDict):
    names: list[str]
    single: bool  # a document has one of them at most
    required: bool  # and one at least


@dataclass
class ModelCard:
    labels: list[str]
    recipe: Recipe
    reasons: list[str] = field(default_factory=list)  # for what the data decided; see auto_config.REASONS
    relations: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # with the labels they link
    pairing: dict[str, Any] = field(default_factory=dict)  # what rule pairing has learned
    attributes: AttributeChoices = field(default_factory=dict)
    categories: list[CategoryGroup] = field(default_factory=list)
    definitions: dict[str, str] = field(default_factory=dict)  # of labels, for a method's prompts
    rules: list[dict[str, Any]] = field(default_factory=list)  # those that it reads as features or checks
    temperature: float = 1.0
    attribute_temperature: float = 1.0
    category_temperature: float = 1.0
    # The scale and the shift of their log-odds.
    entity_calibration: list[float] = field(default_factory=list)
    relation_calibration: list[float] = field(default_factory=list)
    relation_threshold: float = 0.4  # of the pointer network's confidence
    calibrated: bool = False
    decision: Decision = field(default_factory=Decision)
    scores: Mapping[str, Any] | None = None  # `Scores` on dev. Not checked: an older card has fewer of them
    counts: dict[str, int] = field(default_factory=dict)
    device: str = ""  # that it was trained on
    # As all of format 1 were trained: with a blank before every word and mark, and with a pair's vector a plain sum.
    always_blank: bool = False
    additive_pairs: bool = False
    served_names: Names = field(default_factory=dict)  # in a server's export: the labels' names of that day

    def summary(self) -> dict[str, Any]:
        """Give everything but the rules, which may be large."""
        return {name: value for name, value in asdict(replace(self, rules=[])).items() if name != "rules"}

    def has_heads_of(self, other: "ModelCard") -> bool:
        """Say whether another model's heads have the same shapes and meanings, so that their weights can be kept."""

        def heads(card: ModelCard) -> tuple[object, ...]:
            recipe = card.recipe
            shape = (recipe.method, recipe.head, recipe.scheme, recipe.hidden, recipe.lstm, recipe.dictionary)
            pairs = (
                recipe.relations == "pointer"
                and card.relations
                and (list(card.relations), card.additive_pairs)
            )
            reads = (len(recipe.layers), recipe.by_character)
            return shape, reads, pairs or None, card.labels, card.attributes, card.categories

        return heads(self) == heads(other)

    def to_json(self) -> str:
        """Write the card's file."""
        stored = {"format": FORMAT} | self.summary() | {"rules": self.rules}
        return json.dumps(stored, ensure_ascii=False, indent=1)

    def save(self, folder: Path) -> None:
        """Write the card into a model folder."""
        (folder / FILE).write_text(self.to_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "ModelCard":
        """Read a folder's card, or refuse the folder."""
        from pydantic import TypeAdapter

        try:
            stored = json.loads((folder / FILE).read_bytes())
            for older_way in ("always_blank", "additive_pairs"):
                stored.setdefault(older_way, stored["format"] == 1)
            if stored.pop("format") > FORMAT:
                raise Refused(
                    "model_too_new", _("This model was made by a newer Quandian. Upgrade to open it.")
                )
            return TypeAdapter(cls).validate_python(stored | {"recipe": known_options(stored["recipe"])})
        except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
            message = _("This is not a model folder: it has no readable %(file)s.")
            raise Refused("not_a_model", message, file=FILE) from error
