"""Rules, as the API gives them."""

from typing import NotRequired, TypedDict

from extraction.shapes import RecordJson


class RuleJson(TypedDict):
    id: int
    kind: str
    name: str
    size: int
    fold: bool
    context: dict[str, list[str]]
    enabled: bool
    label: str | None
    hits: NotRequired[int]  # these three only in the list
    offered: NotRequired[int]
    kept: NotRequired[int]
    pattern: NotRequired[str]  # or `terms`, only when it is read alone
    terms: NotRequired[list[str]]
    codes: NotRequired[dict[str, str]]
    sets: NotRequired[dict[str, str]]  # these two of an attribute rule
    follows: NotRequired[bool]
    left_out: NotRequired[list[str]]  # the title and totals of an uploaded list


class RuleHits(TypedDict):
    texts: int
    hits: int
    examples: list[RecordJson]
