"""Making batches."""

from collections.abc import Sequence
from datetime import date
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.selectors import published, unlabelled
from annotator.projects import audit
from annotator.projects.access import require, staff
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.web.rows import refresh_statistics
from annotator.workflow.batches import draw
from annotator.workflow.batches.draw import Pick, Where, draw_random, lock_unlabelled
from annotator.workflow.batches.near_gold import require_screened, screen_soon
from annotator.workflow.batches.pilots import pilot_needed
from annotator.workflow.batches.rounds import draw_second_opinions
from annotator.workflow.batches.transitions import advance, withdraw_near_gold_tasks
from annotator.workflow.models import Batch, Task
from annotator.workflow.tasks.eligibility import members_named
from extraction.chunks import chunks

Kind, Status = Batch.Kind, Document.Status
MAX_SIZE = 20_000
GOLD_ONE_IN = 5  # of the unlabelled documents, at most, unless the admin names a size


def _check_feasible(project: Project, kind: str, chosen: Sequence[Member]) -> None:
    if not label_set(project).entities:
        raise Conflict("no_labels", _("Add a label before making a batch."))
    if project.solo:
        if kind == Kind.PILOT:
            message = _("A pilot compares people, so it needs a team project.")
            raise Conflict("solo_pilot", message).at(field="kind")
        return
    people = staff(project)
    if len(people) < 2 or not any(member.may("lead") for member in people):
        message = _("Nobody could finish this batch: it needs two members or more, one a lead or an admin.")
        raise Conflict("too_few_people", message)
    if kind in Batch.DOUBLED and len(chosen) == 1:
        raise Conflict("too_few_people", _("Choose two people or more, or nobody.")).at(field="people")
    for author in chosen if kind == Kind.REGULAR else ():
        if not any(member.may("check") and member != author for member in people):
            message = _("Nobody could check the work of %(name)s. Add a checker, or choose someone else.")
            raise Conflict("too_few_people", message, name=author.user.username).at(field="people")
    if kind == Kind.REGULAR and pilot_needed(project):
        message = _("Regular batches open after a pilot with an agreement of %(bar)s. Run one, or waive it.")
        raise Conflict("pilot_required", message, bar=project.options.pilot_agreement).at(field="kind")


def new_batch(project: Project, kind: str, size: int, creator: User | None, **details: Any) -> Batch:
    """With no tasks yet. Call it in a transaction that holds the project's lock."""
    number = (project.batches.aggregate(last=Max("number"))["last"] or 0) + 1
    batch = Batch.objects.create(
        project=project,
        number=number,
        kind=kind,
        size=size,
        settings=vars(project.options),
        creator=creator,
        **details,
    )
    audit.record(project, creator, "batch.created", batch=batch.pk, number=number, kind=kind, size=size)
    return batch


def _taken_over(batch: Batch, documents: Sequence[Document], first: int | None) -> list[Task]:
    """An annotator's revision stands as the first opinion. Others only start someone off.

    So does work whose batch had drawn its sample, or cancelling would be a way to draw again.
    """
    annotators = {member.user_id for member in staff(batch.project) if not member.may("check")}
    sampled = batch.project.tasks.filter(batch__state=Batch.State.CANCELLED, purpose=Task.Purpose.CHECK)
    tried = batch.project.tasks.filter(batch__in=sampled.values("batch"))
    judged = set(tried.values_list("document", flat=True)) if documents else set()
    tasks = []
    for document in documents:
        task = Task(project=batch.project, batch=batch, document=document, assignee_id=first)
        author = document.final.author_id if document.final else None
        if author in annotators and first in (None, author) and document.pk not in judged:
            task.state, task.annotation, task.holder_id = Task.State.DONE, document.final, author
        if batch.kind not in Batch.DOUBLED:  # there, each opinion is blind
            task.based_on = document.final
        tasks.append(task)
    return tasks


def open_batch(
    project: Project,
    kind: str,
    picks: Sequence[Pick],
    *,
    creator: User | None = None,
    left_over: Sequence[Document] = (),
    people: Sequence[int] = (),
    **details: Any,
) -> Batch:
    """Call it in a transaction that holds the project's lock. The first of `people` gives the first opinions."""
    details["experts_only"] = kind == Kind.GOLD and bool(people)
    batch = new_batch(project, kind, len(picks) + len(left_over), creator, **details)
    first = people[0] if people else None
    tasks = [
        Task(project=project, batch=batch, document_id=pk, reason=why, assignee_id=first) for pk, why in picks
    ]
    Task.objects.bulk_create(tasks + _taken_over(batch, left_over, first), batch_size=500)
    documents = Document.objects.filter(pk__in=batch.tasks.values("document"))
    documents.filter(final=None).update(status=Status.QUEUED)
    if not project.solo:
        draw_second_opinions(batch, people[1:] or [None])
    if batch.size >= 1000:  # or PostgreSQL sorts the whole batch for each next task, until autovacuum comes
        refresh_statistics(Task)
    return batch


def _draw_batch(
    member: Member, kind: str, size: int, people: list[int], where: Where, due: date | None
) -> Batch | None:
    project = member.project
    left_over = draw.left_over(project, kind, size, where)
    picks = (draw.draw_gold if kind == Kind.GOLD else draw_random)(project, size - len(left_over), where)
    if not picks and not left_over:
        return None
    return open_batch(
        project, kind, picks, creator=member.user, left_over=left_over, people=people, where=where, due=due
    )


def create_batches(
    member: Member,
    *,
    size: int | None = None,
    kind: str = Kind.REGULAR,
    people: Sequence[str] = (),
    where: Where | None = None,
    due: date | None = None,
) -> list[Batch]:
    """Of `size` documents, or as many as are left: one regular batch for each of `people`, or one that all label."""
    project = require(member, "admin" if kind == Kind.GOLD else "lead").project
    size = size or default_size(project, kind, where)
    require_screened(project)
    with transaction.atomic():
        project.lock()
        chosen = members_named(project, people, "people")
        _check_feasible(project, kind, chosen)
        ids = [each.user_id for each in chosen]
        teams = [[user] for user in ids] if ids and kind == Kind.REGULAR else [ids]
        batches = [
            batch for team in teams if (batch := _draw_batch(member, kind, size, team, where or {}, due))
        ]
        if not batches:
            message = (
                _("No unlabelled document has that metadata.")
                if where
                else _("No unlabelled document is left. Import more first.")
            )
            raise Conflict("pool_empty", message)
        withdraw_near_gold_tasks(project)
    if kind == Kind.GOLD:
        screen_soon(project)
    for batch in batches:
        advance(batch.pk)
        batch.refresh_from_db()
    return batches


def default_size(project: Project, kind: str, where: Where | None = None) -> int:
    if kind != Kind.GOLD:
        return draw.proposed_size(project, project.options.pilot_size)
    usual = draw.proposed_size(project, project.options.gold_size)
    pool = draw.having(unlabelled(project), where or {})[: GOLD_ONE_IN * usual].count()
    waiting = published(project).filter(
        split=Document.Split.GOLD, status__in=[Status.UNLABELLED, Status.SUBMITTED]
    )  # these are drawn first, and cost the pool nothing
    return max(min(usual, draw.outside_open_batches(waiting).count() + pool // GOLD_ONE_IN), 1)


def drains_pool(project: Project, kind: str, size: int) -> bool:
    """Whether a gold batch of this size would leave less than half of the pool to learn from."""
    if kind != Kind.GOLD or size <= default_size(project, kind):
        return False
    return not unlabelled(project)[2 * size - 1 :].exists()


@transaction.atomic
def batch_from(member: Member, document_ids: Sequence[int]) -> Batch:
    """A regular batch of those that are still unlabelled. They were chosen, so none goes to dev."""
    project = require(member, "lead").project
    project.lock()
    _check_feasible(project, Kind.REGULAR, [])
    parts = chunks(sorted(set(document_ids)), 500)
    ids = [
        pk for part in parts for pk in unlabelled(project).filter(pk__in=part).values_list("pk", flat=True)
    ]
    picks = [(pk, "") for pk, _fingerprint in lock_unlabelled(sorted(ids)[:MAX_SIZE])]
    if not picks:
        raise Conflict("pool_empty", _("None of these documents is unlabelled. Choose others."))
    return open_batch(project, Kind.REGULAR, picks, creator=member.user)
