"""Turning a selection of documents into work: labelling it next, or sending it for review."""

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.corpus.search.selection import Selection, selected
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.batches.create import batch_from
from annotator.workflow.batches.draw import lock_unlabelled
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.models import Task

Status = Document.Status
MOST = 2_000  # documents at a time
_FIRST_OPINION = Q(state=Task.State.OPEN, purpose=Task.Purpose.LABEL, second=False)


def _first(documents: QuerySet[Document]) -> list[int]:
    return list(documents.order_by("id").values_list("pk", flat=True)[:MOST])


def to_label(project: Project, selection: Selection) -> list[int]:
    """List a selection's documents that are still to be labelled, whether or not they have a task yet."""
    queued = Exists(Task.objects.filter(_FIRST_OPINION, document=OuterRef("pk")))
    waiting = Q(status=Status.UNLABELLED) | Q(queued, status=Status.QUEUED)
    return _first(selected(project, selection).filter(waiting))


def label_next(member: Member, selection: Selection) -> int:
    """Put a selection at the head of the queue. In a team, those that no batch has yet become one."""
    project = require(member, "lead").project
    require_screened(project, wholly=True)
    with transaction.atomic():
        project.lock()
        if not (ids := to_label(project, selection)):
            raise Conflict("pool_empty", _("None of these documents is unlabelled. Choose others."))
        new = [document.pk for document in lock_unlabelled(ids)]
        if project.solo:
            lifecycle.queue(Document.objects.filter(pk__in=new))
            Task.objects.bulk_create((Task(project=project, document_id=pk) for pk in new), batch_size=500)
        elif new:
            batch_from(member, new)
        project.tasks.filter(_FIRST_OPINION, document__in=ids).update(priority=Task.Priority.FINISHING)
        audit.record(project, member.user, "documents.put_first", count=len(ids))
    return len(ids)


def to_review(project: Project, selection: Selection) -> list[int]:
    """List a selection's accepted documents that do not wait for a review already."""
    waiting = Task.objects.filter(
        document=OuterRef("pk"), purpose=Task.Purpose.REVIEW, state__in=Task.UNFINISHED
    )
    return _first(selected(project, selection).filter(~Exists(waiting), status=Status.ACCEPTED))


def send_for_review(member: Member, selection: Selection) -> int:
    """Make a review task of each accepted document of a selection. They stay accepted meanwhile."""
    project = require(member, "lead").project
    require_screened(project)
    with transaction.atomic():
        project.lock()
        if not (ids := to_review(project, selection)):
            message = _(
                "Only accepted documents can be reviewed, and these have none that is not waiting already."
            )
            raise Conflict("nothing_to_review", message)
        finals = Document.objects.filter(pk__in=ids).order_by("id").values_list("pk", "final")
        Task.objects.bulk_create(
            [
                Task(project=project, document_id=pk, purpose=Task.Purpose.REVIEW, based_on_id=final)
                for pk, final in finals
            ],
            batch_size=500,
        )
        audit.record(project, member.user, "documents.sent_for_review", count=len(ids))
    return len(ids)
