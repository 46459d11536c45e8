"""Changing a project's settings, where that moves documents between splits."""

from typing import Any

from django.db import transaction

from annotator.corpus.models import Document
from annotator.corpus.splits.assign import align_groups
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.projects.services import update_project
from annotator.workflow.batches.transitions import withdraw_near_gold_tasks


@transaction.atomic
def reconfigure(member: Member, **changes: Any) -> None:
    """Change a project's settings. Under a new `group_key`, other documents belong with those of gold and dev."""
    project, group_key = member.project, member.project.options.group_key
    update_project(member, **changes)
    if project.options.group_key != group_key:
        if project.documents.filter(split=Document.Split.GOLD).exists():
            require(member, "admin")
        align_groups(project)
        withdraw_near_gold_tasks(project)
