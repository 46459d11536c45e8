"""Projects, members and labels, as the API and the editor are given them."""

from typing import Any, Literal

from typing_extensions import TypedDict

from annotator.projects.attributes import Attribute
from annotator.projects.labels import LabelSet, initials, label_set
from annotator.projects.models import Label, Member


class ProjectJson(TypedDict):
    id: int
    name: str
    description: str
    mode: str
    role: str
    settings: dict[str, bool | int | float | str]


class MemberJson(TypedDict):
    id: int
    username: str
    role: str


class LabelJson(TypedDict):
    id: int
    name: str
    kind: Literal["entity", "relation"]
    key: str
    color: str
    description: str
    group: str
    examples: str
    attributes: list[Attribute]
    heads: list[str]
    tails: list[str]
    initials: str


def show_project(member: Member) -> dict[str, Any]:
    """Write a project as its member sees it."""
    project = member.project
    shown = {"id": project.pk, "name": project.name, "description": project.description, "mode": project.mode}
    return shown | {"role": member.role, "settings": vars(project.options)}


def show_member(member: Member) -> dict[str, Any]:
    """Write a member as the API gives them."""
    return {"id": member.pk, "username": member.user.username, "role": member.role}


def show_label(label: Label, known: LabelSet | None = None) -> dict[str, Any]:
    """Write a label as the API and the editor are given it."""
    known = known or label_set(label.project)
    plain = ("id", "name", "kind", "key", "color", "description", "group", "examples", "attributes")
    ends = {"heads": known.names_of(label.heads), "tails": known.names_of(label.tails)}
    return {name: getattr(label, name) for name in plain} | ends | {"initials": initials(label.name)}
