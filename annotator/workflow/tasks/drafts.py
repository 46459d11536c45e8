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
from annotator.workflow.models import Task, Turn
from annotator.workflow.tasks.queue import lease_end
from extraction.records import dump_answer
from extraction.spans import Answer


@dataclass(frozen=True)
class Writer:
    """One opening of a task in one tab. It may build on its own saves without having seen their replies."""

    version: int
    name: str = ""


def check_current(turn: Turn, writer: Writer) -> None:
    own = writer.name and writer.name == (turn.draft or {}).get("writer")
    if writer.version != turn.draft_version and not own:
        raise Conflict(
            "draft_conflict", _("This task was changed in another tab. Choose which version to keep.")
        )


def _packed(turn: Turn, answer: Answer, extras: Mapping[str, Any]) -> dict[str, Any]:
    """`extras` is what else its submit will carry, such as notes."""
    entities, relations = label_set(turn.task.project).pack(answer)
    return {"entities": entities, "relations": relations, "extras": extras}


@transaction.atomic
def save_draft(turn: Turn, answer: Answer, extras: Mapping[str, Any], writer: Writer) -> int:
    """Also counts the time at work and renews the lease. Gives the new version."""
    project, now = turn.task.project, timezone.now()
    draft = _packed(turn, answer, extras) | {"writer": writer.name}
    # The task before its turn: the order in which a lease and a submit lock them.
    held = Task.objects.filter(pk=turn.task_id, holder=turn.user_id, state=Task.State.OPEN)
    held.update(lease_ends=lease_end(project))
    turn = Turn.objects.select_for_update().get(pk=turn.pk)
    check_current(turn, writer)
    turn.draft, turn.draft_version = draft, turn.draft_version + 1
    turn.seconds, turn.started = turn.seconds_until(now, project.options.idle_seconds), now
    turn.save(update_fields=["draft", "draft_version", "seconds", "started"])
    return turn.draft_version


def keep_as_draft(turn: Turn, answer: Answer, extras: Mapping[str, Any]) -> None:
    """For a submit that came too late to count."""
    Turn.objects.filter(pk=turn.pk).update(draft=_packed(turn, answer, extras))


def close_draft(turn: Turn, writer: Writer | None) -> None:
    """After a submit, which other tabs must not overwrite either."""
    if writer or turn.draft:
        mark = {"writer": writer.name if writer else ""}
        update(Turn, turn.pk, draft=mark, draft_version=F("draft_version") + 1)


def show_draft(turn: Turn) -> dict[str, Any] | None:
    if not turn.draft or "entities" not in turn.draft:
        return None
    answer = label_set(turn.task.project).unpack(turn.draft["entities"], turn.draft["relations"])
    return {**turn.draft.get("extras", {}), **dump_answer(answer)}
