"""Labels, as the API and the editor are given them."""

from typing import Any, Literal, TypedDict

from annotator.projects.attributes import Attribute
from annotator.projects.labels import LabelSet, initials, label_set
from annotator.projects.models import Label


class LabelDefinition(TypedDict):
    name: str
    kind: Literal["entity", "relation", "category"]
    key: str
    color: str
    description: str
    group: str
    multiple: bool  # of a category's group: a document may have several
    required: bool  # and must have one
    examples: str
    attributes: list[Attribute]
    heads: list[str]
    tails: list[str]


class LabelJson(LabelDefinition):
    id: int
    initials: str


class SchemaJson(TypedDict):
    labels: list[LabelDefinition]


class CodeListJson(TypedDict):
    attribute: str
    size: int


def define_label(label: Label, known: LabelSet) -> dict[str, Any]:
    """Write all that makes a label what it is, in any project."""
    plain = {name: getattr(label, name) for name in LabelDefinition.__annotations__}
    return plain | {"heads": known.names_of(label.heads), "tails": known.names_of(label.tails)}


def show_label(label: Label, known: LabelSet | None = None) -> dict[str, Any]:
    """Write a label as the API and the editor are given it."""
    defined = define_label(label, known or label_set(label.project))
    return {"id": label.pk, **defined, "initials": initials(label.name)}
