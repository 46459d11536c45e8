"""Making projects and changing their settings and members."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.projects import audit, schema
from annotator.projects.access import require
from annotator.projects.label_changes import add_labels_named
from annotator.projects.label_checks import check_description
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.projects.options import ADMINS_ONLY
from annotator.web.errors import Conflict
from extraction.errors import Refused
from extraction.records import check_name


def _rename(project: Project, name: str) -> None:
    project.name = check_name(name.strip(), "name")
    if Project.objects.filter(name=project.name).exclude(pk=project.pk).exists():
        raise Refused("name_taken", _("There is already a project named %(name)s."), name=name).at(
            field="name"
        )


def _configure(project: Project, settings: dict[str, Any]) -> None:
    project.options.changed(settings)
    project.settings |= settings


@transaction.atomic
def create_project(
    *,
    name: str,
    mode: str,
    creator: User | None,
    labels: Sequence[str] = (),
    settings: dict[str, Any] | None = None,
    description: str = "",
    template: str = "",
) -> Project:
    """Make a project, with its creator as its admin."""
    project = Project(mode=mode, description=check_description(description, "description"))
    _rename(project, name)
    _configure(project, settings or {})
    project.save()
    if creator:
        Member.objects.create(project=project, user=creator, role=Member.Role.ADMIN)
    if template:
        schema.load(project, schema.template(template), creator)
        labels = [name for name in labels if ("entity", name) not in label_set(project).ids]
    add_labels_named(project, labels, "entity")
    audit.record(project, creator, "project.created", name=project.name, mode=mode)
    return project


@transaction.atomic
def update_project(
    member: Member,
    *,
    name: str | None = None,
    description: str | None = None,
    settings: dict[str, Any] | None = None,
) -> None:
    """Change a project's name, description or settings. Those about retrains and the gold set are an admin's."""
    project = require(member, "lead").project
    project.lock()
    project.refresh_from_db()
    changes = {
        key: value for key, value in (settings or {}).items() if getattr(project.options, key, ...) != value
    }
    if not ADMINS_ONLY.isdisjoint(changes):
        require(member, "admin")
    _configure(project, settings or {})
    if name is not None:
        _rename(project, name)
    if description not in (None, project.description):
        project.description = check_description(description or "", "description")
    project.save(update_fields=["name", "description", "settings"])
    audit.record(project, member.user, "project.changed", name=project.name, settings=changes)


@transaction.atomic
def set_archived(admin: Member, *, archived: bool) -> None:
    """Archive a project, or reopen it."""
    project = require(admin, "admin").project
    if Project.objects.filter(pk=project.pk, archived=not archived).update(archived=archived):
        audit.record(project, admin.user, "project.archived" if archived else "project.reopened")
    project.archived = archived


def _keep_an_admin(project: Project, leaving: User) -> None:
    project.lock()
    admins = project.members.filter(role=Member.Role.ADMIN, user__is_active=True)
    if set(admins.values_list("user", flat=True)) == {leaving.pk}:
        raise Conflict("last_admin", _("A project needs an admin. Make someone else one first.")).at(
            field="role"
        )


@transaction.atomic
def set_member(*, project: Project, user: User, role: str, actor: User) -> Member:
    """Add a person, or change their role."""
    if role != Member.Role.ADMIN:
        _keep_an_admin(project, user)
    member, _new = Member.objects.update_or_create(project=project, user=user, defaults={"role": role})
    audit.record(project, actor, "member.set", user=user.username, role=role)
    return member


@transaction.atomic
def remove_member(*, member: Member, actor: User) -> None:
    """Remove a member. Their annotations stay."""
    _keep_an_admin(member.project, member.user)
    member.delete()
    audit.record(member.project, actor, "member.removed", user=member.user.username)
