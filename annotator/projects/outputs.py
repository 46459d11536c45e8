"""Projects and members, as the API gives them."""

from typing import Any, TypedDict

from annotator.projects.models import Member


class ProjectJson(TypedDict):
    id: int
    name: str
    description: str
    mode: str
    archived: bool
    role: str
    settings: dict[str, bool | int | float | str]


class MemberJson(TypedDict):
    id: int
    username: str
    role: str
    active: bool  # or else their account is deactivated


def show_project(member: Member) -> dict[str, Any]:
    """Write a project as its member sees it."""
    project = member.project
    shown = {"id": project.pk, "name": project.name, "description": project.description, "mode": project.mode}
    return shown | {"archived": project.archived, "role": member.role, "settings": vars(project.options)}


def show_member(member: Member) -> dict[str, Any]:
    """Write a member as the API gives them."""
    return {
        "id": member.pk,
        "username": member.user.username,
        "role": member.role,
        "active": member.user.is_active,
    }
