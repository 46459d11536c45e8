"""A lead opens any document: to label it, to correct it, or only to see it."""

from django.db import transaction
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import visible
from annotator.guidelines.selectors import version_in_force
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes.base import StartingPoint
from annotator.workflow.tasks.eligibility import eligible
from annotator.workflow.tasks.queue import hand_over, lease, not_leased
from annotator.workflow.tasks.states import end_leases
from annotator.workflow.visibility import reveal

Status, Purpose = Document.Status, Task.Purpose


def _locked(member: Member, document_id: int) -> Document:
    documents = visible(require(member, "lead").project).select_for_update(no_key=True, of=["self"])
    if (document := documents.filter(pk=document_id).first()) is None:
        raise Http404
    return document


def _own_task(member: Member, document: Document) -> Task | None:
    """The document's task in the queue, if this member holds it or could be handed it."""
    tasks = eligible(member).filter(document=document).exclude(purpose__in=Task.TESTS)
    free = tasks.filter(not_leased(timezone.now())) | tasks.filter(holder=member.user_id)
    return free.select_for_update(skip_locked=True, of=["self"]).order_by("priority", "id").first()


def _at_hand(member: Member, document: Document) -> Task:
    """A task that is in no queue and holds no lease, so that a mere look keeps nobody from the document."""
    purpose = Purpose.LABEL if document.status == Status.UNLABELLED else Purpose.CORRECT
    known = {"document": document, "purpose": purpose, "holder": member.user, "state": Task.State.AT_HAND}
    task = member.project.tasks.filter(**known).first() or Task(project=member.project, **known)
    if purpose == Purpose.CORRECT:
        drafted = task.pk and task.based_on_id and task.assignments.filter(draft__isnull=False).exists()
        if not drafted:  # a draft still stands on what it started from
            hidden = reveal(member, Document.objects.filter(pk=document.pk))
            task.based_on = task.based_on if hidden else document.final
        task.blind = task.based_on is None  # with nothing shown, they can still give a blind opinion
    task.save()
    return task


def open_document(member: Member, document_id: int) -> tuple[StartingPoint, Assignment]:
    """Hand a lead a task on this document. The one that they held goes back to the queue only for another lease."""
    if visible(member.project).filter(pk=document_id, status=Status.UNLABELLED).exists():
        require_screened(member.project)
    with transaction.atomic():
        document = _locked(member, document_id)
        if document.status != Status.ACCEPTED and (task := _own_task(member, document)):
            end_leases(member.project.tasks.filter(holder=member.user_id).exclude(pk=task.pk))
            return lease(member, task)
        return hand_over(member, _at_hand(member, document))


@transaction.atomic
def undo_correction(member: Member, document_id: int) -> None:
    """Make final again what stood before a document's latest revision, if that is a lead's correction."""
    document = _locked(member, document_id)
    task = (
        document.tasks.filter(purpose=Purpose.CORRECT, annotation=document.final_id)
        .exclude(annotation=None)
        .first()
    )
    if task is None or task.based_on is None or document.status != Status.ACCEPTED:
        raise Conflict(
            "no_correction", _("The document's latest change is not a correction that can be undone.")
        )
    restored = Annotation.objects.create(
        document=document,
        author=member.user,
        purpose="fix",
        covered=task.based_on.covered,
        guideline_version=version_in_force(member.project_id),
        **task.based_on.marks._asdict(),
    )
    lifecycle.correct(document.pk, restored.pk)
    audit.record(member.project, member.user, "correction.undone", document=document.pk)
