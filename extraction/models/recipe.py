"""How a model is trained. No torch here, so that the web process can list and check recipes."""

from dataclasses import dataclass, fields, replace
from typing import Annotated, Any, Literal

from annotated_types import Interval, Len

from extraction.errors import Refused, gettext_noop
from extraction.models.registry import METHODS, MethodName
from extraction.tags import Scheme

_ = gettext_noop

Share = Annotated[float, Interval(ge=0, le=1)]
Rate = Annotated[float, Interval(gt=0, le=1)]
Count = Annotated[int, Interval(ge=0, le=1_000_000)]
Size = Annotated[int, Interval(ge=1, le=2048)]
Width = Annotated[int, Interval(ge=0, le=2048)]
Frozen = Count | Literal["third", "all"]
HeadName = Literal["crf", "softmax", "pointer"]


@dataclass(frozen=True)
class Recipe:
    """docs/recipes.md says what each option does. None leaves the choice to the data (see training/auto_config.py)."""

    __pydantic_config__ = {"extra": "forbid"}  # noqa: RUF012  # pydantic reads it

    method: MethodName = "tagger"  # see registry.py
    encoder: str = ""  # a hub name or a folder
    by_character: bool | None = None  # one token a character
    layers: Annotated[tuple[Share, ...], Len(1, 12)] = (1.0,)  # depths whose outputs the head reads
    keep_layers: Count = 0  # cut the encoder down to its lowest layers; 0 keeps all
    frozen_layers: Frozen | None = 0  # "all" makes it a quick learner
    adapters: Annotated[int, Interval(ge=0, le=256)] | None = (
        0  # LoRA's rank; 0 trains the weights themselves
    )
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
    batch_tokens: Count = 0  # long texts make a batch of fewer; 0 is no limit
    encoder_rate: Rate = 5e-5
    adapter_rate: Rate = 2e-3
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
    go_on: bool = False  # from an earlier model of the same recipe, where that is safe
    keep_head: bool = False  # when starting from another model
    folds: Annotated[int, Interval(ge=0, le=10)] = 0  # teachers, each trained on all but one fold
    members: Annotated[tuple[dict[str, Any], ...], Len(0, 10)] = ()  # teachers, each this recipe with changes
    post_process: bool = False
    seed: Annotated[int, Interval(ge=0, le=2**31)] = 0

    @property
    def is_quick(self) -> bool:
        return self.frozen_layers == "all"

    @property
    def serves(self) -> bool:
        return METHODS[self.method].serves

    @property
    def reads_rules(self) -> bool:
        return (
            self.dictionary
            or self.post_process
            or self.relations == "rules"
            or METHODS[self.method].reads_rules
        )

    @property
    def reads_pool(self) -> bool:
        return (
            self.pseudo != "none"
            or METHODS[self.method].reads_pool
            or bool(self.pretrain_epochs or self.folds or self.members)
        )

    @property
    def goes_on(self) -> bool:
        """Teachers and made-up texts that were asked for by name need a fresh start."""
        by_name = self.pseudo not in (None, "none") or self.folds or self.members or self.pretrain_epochs
        return self.go_on and not (by_name or self.augment)

    def rows_a_batch(self, tokens: float) -> int:
        """Count the rows of this length that make a batch."""
        return max(min(self.batch_size, int((self.batch_tokens or 10**9) / max(tokens, 1))), 1)

    def changed(self, changes: dict[str, Any]) -> "Recipe":
        """Apply changes, checking values that come from outside."""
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


def known_options(stored: Any) -> Any:
    """Read a stored recipe in today's terms, without the options that a later release has removed."""
    if not isinstance(stored, dict):
        return stored
    known = {name: value for name, value in stored.items() if name in (*Recipe.__dataclass_fields__, "base")}
    if known.get("frozen_layers") == 1000:  # how 0.1.0 stored "all"
        known["frozen_layers"] = "all"
    if isinstance(members := known.get("members"), list):
        known["members"] = [known_options(member) for member in members]
    return known
