"""The record's parts as JSON types, for whoever declares an answer that holds them."""

from typing import Any, NotRequired, TypedDict


class EntityJson(TypedDict):
    start: int
    end: int
    label: str
    attributes: NotRequired[dict[str, str]]
    attribute_confidence: NotRequired[dict[str, float]]  # of the values that a machine chose
    confidence: NotRequired[float]
    source: NotRequired[str]
    text: NotRequired[str]  # in an export that asks for it


class RelationJson(TypedDict):
    head: int
    tail: int
    label: str
    confidence: NotRequired[float]


class AnswerJson(TypedDict):
    entities: list[EntityJson]
    relations: list[RelationJson]
    categories: NotRequired[list[str]]
    category_confidence: NotRequired[dict[str, float]]


class OpinionJson(AnswerJson):
    author: NotRequired[str | None]


class RecordJson(TypedDict):
    id: NotRequired[str | int]
    text: str
    meta: dict[str, Any]
    status: NotRequired[str]
    split: NotRequired[str]
    review: NotRequired[str]
    model: NotRequired[int | str]  # of machine work: the version, "llm" or "import"
    entities: NotRequired[list[EntityJson]]
    relations: NotRequired[list[RelationJson]]
    categories: NotRequired[list[str]]
    category_confidence: NotRequired[dict[str, float]]
    unknown_labels: NotRequired[list[str]]
    annotations: NotRequired[list[OpinionJson]]
    near_dev: NotRequired[bool]
    withheld: NotRequired[bool]


class Note(TypedDict):
    """Something that a reader or a writer could not keep, and how often."""

    what: str
    detail: str
    count: int
