"""Drafts. Each save names the version that it builds on, so a second tab cannot overwrite the first unnoticed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.db.models import F
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.projects.labels import label_set
from annotator.web.errors import Conflict
from annotator.web.prepared import update
from annotator.workflow.models import Assignment, Task
from annotator.workflow.tasks.queue import lease_end
from extraction.records import dump_answer
from extraction.spans import Answer


@dataclass(frozen=True)
class DraftWriter:
    """One opening of a task in one tab. It may build on its own saves without having seen their replies."""

    version: int
    name: str = ""


def check_current(assignment: Assignment, writer: DraftWriter) -> None:
    """Refuse a writer whose draft another tab has replaced."""
    own = writer.name and writer.name == (assignment.draft or {}).get("writer")
    if writer.version != assignment.draft_version and not own:
        raise Conflict(
            "draft_conflict", _("This task was changed in another tab. Choose which version to keep.")
        )


def _packed(assignment: Assignment, answer: Answer, extras: Mapping[str, Any]) -> dict[str, Any]:
    """`extras` is what else its submit will carry, such as notes."""
    return label_set(assignment.task.project).pack(answer)._asdict() | {"extras": extras}


@transaction.atomic
def save_draft(assignment: Assignment, answer: Answer, extras: Mapping[str, Any], writer: DraftWriter) -> int:
    """Save a draft, count the time at work and renew the lease. Returns the new version."""
    project, now, done = assignment.task.project, timezone.now(), assignment.task.state == Task.State.DONE
    draft = _packed(assignment, answer, extras) | {"writer": writer.name}
    # The task before its turn: the order in which a lease and a submit lock them.
    leased = Task.objects.filter(pk=assignment.task_id, holder=assignment.user_id, state=Task.State.OPEN)
    leased.update(lease_ends=lease_end(project))
    assignment = Assignment.objects.select_for_update().get(pk=assignment.pk)
    check_current(assignment, writer)
    assignment.draft, assignment.draft_version = draft, assignment.draft_version + 1
    if not done:  # after a submit its time stands, and so does its place in the person's own work
        assignment.seconds, assignment.started = (
            assignment.seconds_until(now, project.options.idle_seconds),
            now,
        )
    assignment.save(update_fields=["draft", "draft_version", "seconds", "started"])
    return assignment.draft_version


def keep_as_draft(assignment: Assignment, answer: Answer, extras: Mapping[str, Any]) -> None:
    """Keep a submit that came too late to count."""
    Assignment.objects.filter(pk=assignment.pk).update(draft=_packed(assignment, answer, extras))


def close_draft(assignment: Assignment, writer: DraftWriter | None) -> None:
    """End the draft after a submit, which other tabs must not overwrite either."""
    if writer or assignment.draft:
        mark = {"writer": writer.name if writer else ""}
        update(Assignment, assignment.pk, draft=mark, draft_version=F("draft_version") + 1)


def drafted_answer(assignment: Assignment) -> Answer | None:
    """Read an assignment's draft, if it has one."""
    if not (draft := assignment.draft) or "entities" not in draft:
        return None
    labels = label_set(assignment.task.project)
    return labels.unpack(draft["entities"], draft["relations"], draft.get("categories"))


def show_draft(assignment: Assignment) -> dict[str, Any] | None:
    """Write an assignment's draft as the editor takes it, if it has one."""
    if (answer := drafted_answer(assignment)) is None:
        return None
    return {**(assignment.draft or {}).get("extras", {}), **dump_answer(answer)}
