"""Changing a project's settings and mode, where that moves documents or tasks."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.corpus.splits.assign import align_groups
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.archive import refuse_if_archived
from annotator.projects.models import Member, Project
from annotator.projects.services import set_archived, update_project
from annotator.web.errors import Conflict
from annotator.workflow.batches.transitions import withdraw, withdraw_near_gold_tasks
from annotator.workflow.models import Batch, Task


@transaction.atomic
def make_team(admin: Member) -> None:
    """Turn a solo project into a team project. Accepted work stays so, and still says that nobody reviewed it."""
    project = require(admin, "admin").project
    project.lock()
    project.refresh_from_db()
    if not project.solo:
        return
    if project.batches.filter(state__in=Batch.OPEN).exists():
        message = _("A batch is open, and would change its rules halfway. Finish or cancel it first.")
        raise Conflict("in_open_batch", message).at(field="mode")
    # In a team, a task outside a batch would never be checked.
    loose = project.tasks.filter(batch=None, purpose=Task.Purpose.LABEL, state__in=Task.UNFINISHED)
    lifecycle.unqueue(project.documents.all())
    withdraw(loose)
    project.mode = Project.Mode.TEAM
    project.save(update_fields=["mode"])
    audit.record(project, admin.user, "project.made_team")


@transaction.atomic
def reconfigure(
    member: Member, *, mode: str | None = None, archived: bool | None = None, **changes: Any
) -> None:
    """Change any of a project's settings, its mode, and whether it is archived."""
    if archived is False:
        set_archived(member, archived=False)
    if changes or mode:
        refuse_if_archived(member.project)
    if mode == Project.Mode.SOLO and not member.project.solo:
        message = _("A team project cannot become a solo project: its unchecked work would count as final.")
        raise Conflict("stays_team", message).at(field="mode")
    if mode == Project.Mode.TEAM and member.project.solo:
        make_team(member)
    if changes:
        _change_settings(member, **changes)
    if archived:
        set_archived(member, archived=True)


def _change_settings(member: Member, **changes: Any) -> None:
    """Under a new `group_key`, other documents belong with those of gold and dev."""
    project, group_key = member.project, member.project.options.group_key
    update_project(member, **changes)
    if project.options.group_key != group_key:
        if project.documents.filter(split=Document.Split.GOLD).exists():
            require(member, "admin")
        align_groups(project)
        withdraw_near_gold_tasks(project)
