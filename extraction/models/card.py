"""quandian.json: what a model folder says about itself."""

import json
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.models.recipes import Recipe

_ = gettext_noop
FILE = "quandian.json"
FORMAT = 1


@dataclass
class Card:
    labels: list[str]
    recipe: Recipe
    temperature: float = 1.0
    calibrated: bool = False
    scores: dict[str, Any] | None = None  # on dev
    counts: dict[str, int] = field(default_factory=dict)

    def save(self, folder: Path) -> None:
        stored = {"format": FORMAT} | asdict(self)
        (folder / FILE).write_text(json.dumps(stored, ensure_ascii=False, indent=1), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> "Card":
        if not (folder / FILE).is_file():
            message = _("%(folder)s is not a model folder: it has no %(file)s.")
            raise Refused("not_a_model", message, folder=str(folder), file=FILE)
        stored = json.loads((folder / FILE).read_bytes())
        if stored.pop("format") > FORMAT:
            raise Refused("model_too_new", _("This model was made by a newer Quandian. Upgrade to open it."))
        return cls(**stored | {"recipe": Recipe(**stored["recipe"])})
