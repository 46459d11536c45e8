"""Making batches."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, Max, OuterRef, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.selectors import published, unlabelled, visible
from annotator.corpus.splits import offer_to_dev, settle_copies
from annotator.projects import audit
from annotator.projects.access import require, staff
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.models import Batch, Task, Verdict
from annotator.workflow.transitions import advance, draw_second_opinions, withdraw_gold_copies
from extraction.chunks import chunks

Kind, Split, Status = Batch.Kind, Document.Split, Document.Status
MAX_SIZE = 20_000
Pick = tuple[int, str]  # a document's id, and why it was picked


def pilot_needed(project: Project) -> bool:
    if project.solo or not project.options.pilot_required:
        return False
    pilots = Verdict.objects.filter(batch__project=project, batch__kind=Kind.PILOT).select_related("batch")
    return not any((v.counts["agreement"]["f1"] or 0) >= v.batch.options.pilot_agreement for v in pilots)


def _check_feasible(project: Project, kind: str) -> None:
    if not label_set(project).entities:
        raise Conflict("no_labels", _("Add a label before making a batch."))
    if project.solo:
        if kind == Kind.PILOT:
            raise Conflict("solo_pilot", _("A pilot compares people, so it needs a team project.")).at(
                field="kind"
            )
        return
    people = staff(project)
    if len(people) < 2 or not any(member.may("lead") for member in people):
        raise Conflict(
            "too_few_people",
            _("Nobody could finish this batch: it needs two members or more, one a lead or an admin."),
        )
    if kind == Kind.REGULAR and pilot_needed(project):
        message = _(
            "Regular batches open after a pilot with an agreement of %(bar)s. Run one, or turn that off in the settings."
        )
        raise Conflict("pilot_required", message, bar=project.options.pilot_agreement).at(field="kind")


def _at_random(documents: QuerySet[Document], count: int) -> list[tuple[int, int]]:
    ids = list(documents.order_by("?").values_list("pk", flat=True)[:count])
    return take_free(ids)


def take_free(ids: Sequence[int]) -> list[tuple[int, int]]:
    """Lock those of these documents that still have no task, and give their ids and fingerprints in this order."""
    found: dict[int, int] = {}
    for part in chunks(ids, 500):
        free = Document.objects.filter(pk__in=part, status=Status.UNLABELLED).exclude(split=Split.HELD)
        found.update(free.select_for_update().values_list("pk", "fingerprint"))
    return [(pk, found[pk]) for pk in ids if pk in found]


def draw_random(project: Project, count: int) -> list[Pick]:
    drawn = _at_random(unlabelled(project), count)
    offer_to_dev(project, [fingerprint for _pk, fingerprint in drawn])
    return [(pk, "random") for pk, _fingerprint in sorted(drawn)]


def _draw_gold(project: Project, count: int) -> list[Pick]:
    """Gold that came without labels first, then texts of which no copy has been worked on."""
    waiting = _at_random(published(project).filter(split=Split.GOLD, status=Status.UNLABELLED), count)
    used = Document.objects.filter(project=project, fingerprint=OuterRef("fingerprint")).exclude(
        status=Status.UNLABELLED
    )
    fresh = _at_random(unlabelled(project).filter(~Exists(used), split=Split.POOL), count - len(waiting))
    drawn = list({fingerprint: pk for pk, fingerprint in fresh}.values())
    for part in chunks(drawn, 500):
        Document.objects.filter(pk__in=part).update(split=Split.GOLD)
    settle_copies(project)
    withdraw_gold_copies(project)
    return [(pk, "random") for pk in sorted([*dict(waiting), *drawn])]


def _left_over(project: Project, kind: str, count: int) -> list[Document]:
    """Submitted work of cancelled batches. A first opinion is reused only where it was made under the same rules."""
    if kind == Kind.PILOT:
        return []
    documents = published(project).filter(split=Split.GOLD) if kind == Kind.GOLD else visible(project)
    in_open_batch = Task.objects.filter(document=OuterRef("pk"), batch__state__in=Batch.OPEN)
    return list(
        documents.filter(~Exists(in_open_batch), status=Status.SUBMITTED).select_related("final")[:count]
    )


def open_batch(
    project: Project,
    kind: str,
    picks: Sequence[Pick],
    *,
    creator: User | None = None,
    left_over: Sequence[Document] = (),
) -> Batch:
    """Call it in a transaction that holds the project's lock."""
    number = (project.batches.aggregate(last=Max("number"))["last"] or 0) + 1
    size = len(picks) + len(left_over)
    batch = Batch.objects.create(
        project=project, number=number, kind=kind, size=size, settings=vars(project.options), creator=creator
    )
    tasks = [Task(project=project, batch=batch, document_id=pk, reason=reason) for pk, reason in picks]
    annotators = {member.user_id for member in staff(project) if not member.may("check")}
    for document in left_over:
        task = Task(project=project, batch=batch, document=document, based_on=document.final)
        # A checker's revision only starts an annotator off, as there may be nobody else to check it.
        if document.final and document.final.author_id in annotators:
            task.state, task.annotation, task.holder_id = (
                Task.State.DONE,
                document.final,
                document.final.author_id,
            )
        tasks.append(task)
    Task.objects.bulk_create(tasks, batch_size=500)
    Document.objects.filter(pk__in=batch.tasks.filter(based_on=None).values("document")).update(
        status=Status.QUEUED
    )
    if not project.solo:
        draw_second_opinions(batch)
    audit.record(project, creator, "batch.created", batch=batch.pk, number=number, kind=kind, size=size)
    return batch


def create_batch(member: Member, *, size: int, kind: str = Kind.REGULAR) -> Batch:
    """Of `size` documents, or as many as are left."""
    project = require(member, "admin" if kind == Kind.GOLD else "lead").project
    with transaction.atomic():
        project.lock()
        _check_feasible(project, kind)
        left_over = _left_over(project, kind, size)
        picks = (_draw_gold if kind == Kind.GOLD else draw_random)(project, size - len(left_over))
        if not picks and not left_over:
            raise Conflict("pool_empty", _("No unlabelled document is left. Import more first."))
        batch = open_batch(project, kind, picks, creator=member.user, left_over=left_over)
    advance(batch.pk)
    batch.refresh_from_db()
    return batch
