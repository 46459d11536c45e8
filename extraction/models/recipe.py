"""How a model is trained. No torch here, so that the web process can list and check recipes."""

import json
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len

from extraction.errors import Refused, gettext_noop
from extraction.tags import Scheme

_ = gettext_noop

Share = Annotated[float, Interval(ge=0, le=1)]
Rate = Annotated[float, Interval(gt=0, le=1)]
Count = Annotated[int, Interval(ge=0, le=1_000_000)]
Size = Annotated[int, Interval(ge=1, le=2048)]
Width = Annotated[int, Interval(ge=0, le=2048)]
HeadName = Literal["crf", "softmax", "pointer"]
Method = Literal[
    "tagger", "prompt", "entlm", "features", "bilstm", "tradaboost", "generate", "lightner", "template"
]
ALL_LAYERS = 1000


@dataclass(frozen=True)
class Recipe:
    """docs/recipes.md says what each option does. None leaves the choice to the data (see choosing.py)."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012  # pydantic reads it

    method: Method = "tagger"  # the others are in `methods`
    encoder: str = ""  # a hub name or a folder
    by_character: bool | None = None  # one token a character
    layers: Annotated[tuple[Share, ...], Len(1, 12)] = (1.0,)  # depths whose outputs the head reads
    keep_layers: Count = 0  # cut the encoder down to its lowest layers; 0 keeps all
    frozen_layers: Count | None = 0
    context_field: str = ""  # a metadata field that the encoder reads beside the text
    dictionary: bool = False  # the project's rules, as features beside the encoder

    head: HeadName | None = "crf"
    scheme: Scheme | None = "BIOES"
    hidden: Width = 0  # a hidden layer under the head
    lstm: Width = 0  # a BiLSTM under the head
    longest_span: Size | None = None  # the pointer head's, in tokens
    positive_weight: Annotated[float, Interval(ge=1, le=100)] = 1.0
    relations: Literal["pointer", "rules", "none"] | None = None

    epochs: Size = 5
    min_steps: Count = 200  # small data gets more epochs
    batch_size: Size = 16
    encoder_rate: Rate = 5e-5
    head_rate: Rate = 2e-3
    warm_up: Share = 0.1
    dropout: Annotated[float, Interval(ge=0, lt=1)] = 0.1
    patience: Count = 0  # stop after this many points of the curve without a better dev F1
    fgm: Annotated[float, Interval(ge=0, le=10)] = 0.0  # ε of adversarial steps
    fgm_from: Share = 0.0  # how far into training they start
    token_loss: Share = 0.0  # weight of an auxiliary loss on single tokens
    class_weights: bool = False
    focal: Annotated[float, Interval(ge=0, le=10)] = 0.0  # γ
    rare_share: Annotated[float, Interval(ge=0, le=0.5)] = 0.0  # of each batch, at least
    limit_empty: bool = False  # hold texts without entities to 15–25% of an epoch
    augment: Annotated[float, Interval(ge=0, le=10)] = 0.0  # made-up texts for each real one

    pseudo: Literal["student", "filtered", "ramped", "none"] | None = "none"
    pseudo_confidence: Share | None = 0.95  # of the filter; None tunes it on dev
    pool_size: Count = 10_000
    pretrain_epochs: Count = 0  # masked-language training on the pool
    keep_head: bool = False  # when starting from another model
    folds: Annotated[int, Interval(ge=0, le=10)] = 0  # teachers, each trained on all but one fold
    members: Annotated[tuple[dict[str, Any], ...], Len(0, 10)] = ()  # teachers, each this recipe with changes
    post_process: bool = False
    seed: Annotated[int, Interval(ge=0, le=2**31)] = 0

    @property
    def is_quick(self) -> bool:
        return self.frozen_layers == ALL_LAYERS

    @property
    def serves(self) -> bool:
        return self.method not in ("generate", "lightner", "template")

    @property
    def reads_rules(self) -> bool:
        return (
            self.dictionary
            or self.post_process
            or self.relations == "rules"
            or self.method in ("features", "entlm")
        )

    @property
    def reads_pool(self) -> bool:
        return (
            self.pseudo != "none"
            or self.method == "entlm"
            or bool(self.pretrain_epochs or self.folds or self.members)
        )

    def changed(self, changes: dict[str, Any]) -> "Recipe":
        """Checks values that come from outside."""
        from pydantic import TypeAdapter, ValidationError

        try:
            recipe = TypeAdapter(Recipe).validate_python(
                {f.name: getattr(self, f.name) for f in fields(self)} | changes
            )
        except ValidationError as error:
            first = error.errors()[0]
            message = _("The recipe's option “%(name)s” cannot be used: %(cause)s.")
            raise Refused("bad_recipe", message, name=str(first["loc"][0]), cause=first["msg"]).at(
                field="recipe"
            ) from error
        for member in recipe.members:
            replace(recipe, members=()).changed(member)
        return recipe


_AUTO = Recipe(head=None, scheme=None, pseudo=None, pool_size=4000)

RECIPES = {
    "auto": _AUTO,
    "quick": Recipe(
        frozen_layers=ALL_LAYERS,
        layers=(0.5, 0.67, 0.83, 1.0),
        hidden=256,
        dropout=0.3,
        epochs=8,
        min_steps=100,
        head_rate=3e-3,
        relations="none",
    ),
    "standard": Recipe(),
    "best": replace(_AUTO, pseudo="student", pool_size=10_000, fgm=0.5, fgm_from=0.5, post_process=True),
    # For huge pools: the whole encoder teaches a third of itself.
    "small": replace(_AUTO, keep_layers=4, members=({"keep_layers": 0},), pseudo="student", pool_size=20_000),
}
DEFAULT_RECIPE = "auto"

_PLAIN = Recipe(relations="none")
_FEW = replace(_PLAIN, batch_size=8, min_steps=150)
_QUICK_TEACHER = {
    name: getattr(RECIPES["quick"], name)
    for name in ("frozen_layers", "layers", "hidden", "dropout", "epochs", "min_steps", "head_rate")
}
# The quick learner, which is hard to beat with so few labels, teaches the pool to a whole encoder.
FEW_SHOT: dict[str, Any] = {"members": (_QUICK_TEACHER,), "pool_size": 1500, "min_steps": 30, "dropout": 0.2}
METHODS = {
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
    if name not in (known := RECIPES | METHODS):
        message = _("There is no recipe “%(name)s”. Choose from: %(known)s.")
        raise Refused("unknown_recipe", message, name=name, known=", ".join(known)).at(field="recipe")
    return known[name]


def known_options(stored: Any) -> Any:
    """Drop from a stored recipe the options that a later release has removed."""
    if not isinstance(stored, dict):
        return stored
    known = {name: value for name, value in stored.items() if name in (*Recipe.__dataclass_fields__, "base")}
    if isinstance(members := known.get("members"), list):
        known["members"] = [known_options(member) for member in members]
    return known


def parse_recipe(stored: Any) -> Recipe:
    """A preset's name, or an object of options with the preset to start from under `base`."""
    if isinstance(stored, str):
        return recipe_named(stored)
    if not isinstance(stored, dict):
        raise Refused("bad_recipe", _("A recipe is a preset's name or an object of options.")).at(
            field="recipe"
        )
    changes = dict(stored)
    return recipe_named(str(changes.pop("base", DEFAULT_RECIPE))).changed(changes)


def read_recipe(name_or_file: str) -> Recipe:
    if not name_or_file.endswith(".json"):
        return recipe_named(name_or_file)
    try:
        return parse_recipe(json.loads(Path(name_or_file).read_bytes()))
    except ValueError as error:
        raise Refused("bad_recipe", _("%(name)s is not valid JSON."), name=name_or_file) from error
