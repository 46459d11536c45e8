"""Making batches. `open_batch` is the one way in: it always tests the pilot, and that the team can finish."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus import lifecycle
from annotator.corpus.metadata import with_metadata
from annotator.corpus.models import Document
from annotator.corpus.selectors import published, unlabelled
from annotator.projects import audit
from annotator.projects.access import members_named, require, staff
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.web.rows import refresh_statistics
from annotator.workflow.batches import draw
from annotator.workflow.batches.draw import Pick, Where, lock_unlabelled
from annotator.workflow.batches.near_gold import require_screened, screen_soon
from annotator.workflow.batches.pilots import pilot_needed
from annotator.workflow.batches.transitions import advance, rounds_of, withdraw, withdraw_near_gold_tasks
from annotator.workflow.models import Batch, Task
from annotator.workflow.tasks.eligibility import counted_on
from extraction.chunks import chunks

Kind, Status = Batch.Kind, Document.Status
MAX_SIZE = 20_000
GOLD_ONE_IN = 5  # of the unlabelled documents, at most, unless the admin names a size

_ON_ACCEPTED_WORK = (Task.Purpose.BACKFILL, Task.Purpose.FILL_CHECK, Task.Purpose.REVIEW)


def check_feasible(project: Project, kind: str, chosen: Sequence[Member] = ()) -> None:
    """Refuse a batch that must wait for a pilot, or that these people could not finish."""
    if kind in Batch.ALREADY_LABELLED:  # the lead who asks for it can check and adjudicate all of it
        return
    if not label_set(project).active:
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
    if kind in Batch.AFTER_A_PILOT and pilot_needed(project):
        message = _("Regular batches open after a pilot with an agreement of %(bar)s. Run one, or waive it.")
        raise Conflict("pilot_required", message, bar=project.options.pilot_agreement).at(field="kind")


@transaction.atomic
def open_batch(
    project: Project,
    kind: str,
    tasks: Sequence[Task],
    *,
    creator: User | None,
    people: Sequence[Member] = (),
    double_sampling: bool | None = None,
    **details: Any,
) -> Batch:
    """Make a batch of these unsaved tasks, and draw its second opinions. `people` are those who were named."""
    project.lock()
    check_feasible(project, kind, people)
    batch = Batch.objects.create(
        project=project,
        number=(project.batches.aggregate(last=Max("number"))["last"] or 0) + 1,
        kind=kind,
        size=sum(not task.second for task in tasks),
        settings=vars(project.options)
        | ({} if double_sampling is None else {"double_sampling": double_sampling}),
        creator=creator,
        experts_only=kind == Kind.GOLD and bool(people),
        **details,
    )
    audit.record(
        project, creator, "batch.created", batch=batch.pk, number=batch.number, kind=kind, size=batch.size
    )
    for task in tasks:
        task.project, task.batch = project, batch
    Task.objects.bulk_create(tasks, batch_size=500)
    if batch.size >= 1000:  # or PostgreSQL sorts the whole batch for each next task, until autovacuum comes
        refresh_statistics(Task)
    if kind not in Batch.PARTIAL:
        documents = Document.objects.filter(pk__in=batch.tasks.values("document"))
        lifecycle.queue(documents)
        lifecycle.reopen(documents)
        withdraw(project.tasks.filter(document__in=documents, purpose__in=_ON_ACCEPTED_WORK))
    if not project.solo:
        rounds_of(batch).draw_second_opinions()
    advance(batch.pk)
    batch.refresh_from_db()
    return batch


def label_tasks(picks: Iterable[Pick], assignee: int | None = None) -> list[Task]:
    """Make the unsaved first opinions on unlabelled documents."""
    return [Task(document_id=pk, reason=reason, assignee_id=assignee) for pk, reason in picks]


def _taken_over(project: Project, documents: Sequence[Document], assignee: int | None) -> list[Task]:
    """Make the first opinions on work that a cancelled batch left. An annotator's revision stands as one.

    Others only start someone off. So does work whose batch had drawn its sample, or cancelling would be a way
    to draw again.
    """
    annotators = {member.user_id for member in staff(project) if not member.may("check")}
    sampled = project.tasks.filter(batch__state=Batch.State.CANCELLED, purpose=Task.Purpose.CHECK)
    tried = project.tasks.filter(batch__in=sampled.values("batch"))
    judged = set(tried.values_list("document", flat=True)) if documents else set()
    checkers = [member.user_id for member in counted_on(project) if member.may("check")]
    tasks = []
    for document in documents:
        task = Task(document=document, assignee_id=assignee, based_on=document.final)
        if (
            document.final
            and document.final.purpose in Task.OPINIONS
            and [document.final.author_id] == checkers
        ):
            task.based_on = None  # nobody could check what was made from the only checker's opinion
        author = document.final.author_id if document.final else None
        if author in annotators and assignee in (None, author) and document.pk not in judged:
            task.state, task.annotation, task.holder_id = Task.State.DONE, document.final, author
        tasks.append(task)
    return tasks


def _blind_opinions(project: Project, picks: Sequence[Pick], people: Sequence[Member]) -> list[Task]:
    """Make the opinions of a pilot or gold batch. One that was given blind in a cancelled batch stands."""
    given: defaultdict[int, dict[int | None, int]] = defaultdict(dict)
    done = project.tasks.filter(blind=True, state=Task.State.DONE, batch__state=Batch.State.CANCELLED)
    for document, author, revision in done.order_by("id").values_list("document", "holder", "annotation"):
        given[document][author] = revision
    named = [member.user_id for member in people]
    places = 1 if project.solo else len(named) or 2
    tasks = []
    for pk, reason in picks:
        kept_opinions = [
            (author, revision) for author, revision in given[pk].items() if not named or author in named
        ]
        waiting = [user for user in named if user not in given[pk]]
        for place in range(places):
            task = Task(document_id=pk, reason=reason, blind=True, second=place > 0)
            task.priority = Task.Priority.SECOND_OPINION if task.second else Task.Priority.FIRST_OPINION
            if kept_opinions:
                (task.holder_id, task.annotation_id), task.state = kept_opinions.pop(0), Task.State.DONE
                if Document.objects.filter(pk=pk, final=None).exists():
                    lifecycle.submit(pk, task.annotation_id, gated=True)
            elif waiting:
                task.assignee_id = waiting.pop(0)
            tasks.append(task)
    return sorted(tasks, key=lambda task: task.second)


def _draw_batch(
    member: Member, kind: str, size: int, people: list[Member], where: Where, **details: Any
) -> Batch | None:
    project = member.project
    left_over = draw.left_over(project, kind, size, where)
    wanted = size - len(left_over)
    if kind == Kind.REGULAR:
        assignee = people[0].user_id if people else None
        tasks = label_tasks(draw.draw_random(project, wanted, where), assignee) + _taken_over(
            project, left_over, assignee
        )
    else:
        picks = (draw.draw_gold if kind == Kind.GOLD else draw.draw_pilot)(project, wanted, where)
        tasks = _blind_opinions(project, [*picks, *((document.pk, "") for document in left_over)], people)
    if not tasks:
        return None
    return open_batch(project, kind, tasks, creator=member.user, people=people, where=where, **details)


def create_batches(
    member: Member,
    *,
    size: int | None = None,
    kind: str = Kind.REGULAR,
    people: Sequence[str] = (),
    where: Where | None = None,
    due: date | None = None,
    double_sampling: bool | None = None,
) -> list[Batch]:
    """Draw one regular batch for each of `people`, or one that all of them label.

    Each has `size` documents, or as many as are left.
    """
    project = require(member, "admin" if kind == Kind.GOLD else "lead").project
    size = size or default_size(project, kind, where)
    require_screened(project)
    with transaction.atomic():
        project.lock()
        chosen = members_named(project, people, "people")
        check_feasible(project, kind, chosen)  # before the draw, which may be long
        teams = [[person] for person in chosen] if chosen and kind == Kind.REGULAR else [chosen]
        draw_for = partial(
            _draw_batch, member, kind, size, where=where or {}, due=due, double_sampling=double_sampling
        )
        batches = [batch for team in teams if (batch := draw_for(team))]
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
        batch.refresh_from_db()
    return batches


def default_size(project: Project, kind: str, where: Where | None = None) -> int:
    """Propose a size for a batch of this kind."""
    if kind != Kind.GOLD:
        size = draw.proposed_size(project, project.options.pilot_size)
        checked = kind == Kind.REGULAR and not project.solo
        # Of fewer long documents the spot check would reread nearly all, and a return would leave none to rework.
        return max(size, 2 * project.options.spot_check_min) if checked else size
    usual = draw.proposed_size(project, project.options.gold_size)
    pool = with_metadata(unlabelled(project), where or {})[: GOLD_ONE_IN * usual].count()
    waiting = published(project).filter(
        split=Document.Split.GOLD, status__in=[Status.UNLABELLED, Status.SUBMITTED]
    )  # these are drawn first, and cost the pool nothing
    return max(min(usual, draw.outside_open_batches(waiting).count() + pool // GOLD_ONE_IN), 1)


def drains_pool(project: Project, kind: str, size: int) -> bool:
    """Say whether a gold batch of this size would leave less than half of the pool to learn from."""
    if kind != Kind.GOLD or size <= default_size(project, kind):
        return False
    return not unlabelled(project)[2 * size - 1 :].exists()


@transaction.atomic
def batch_from(member: Member, document_ids: Sequence[int]) -> Batch:
    """Make a regular batch of those that are still unlabelled. They were chosen, so none goes to dev."""
    project = require(member, "lead").project
    project.lock()

    parts = chunks(sorted(set(document_ids)), 500)
    ids = [
        pk for part in parts for pk in unlabelled(project).filter(pk__in=part).values_list("pk", flat=True)
    ]
    picks = [(document.pk, "") for document in lock_unlabelled(sorted(ids)[:MAX_SIZE])]
    if not picks:
        raise Conflict("pool_empty", _("None of these documents is unlabelled. Choose others."))
    return open_batch(project, Kind.REGULAR, label_tasks(picks), creator=member.user)
