"""Batches of work that was labelled elsewhere. Their label tasks are born done, so the usual gates apply."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.selectors import OPEN_SPLITS, pages
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.batches.create import MAX_SIZE, new_batch
from annotator.workflow.batches.draw import imported_disputes, imported_opinions
from annotator.workflow.batches.transitions import advance
from annotator.workflow.models import Batch, Task

Status = Document.Status


def _done(batch: Batch, document: int, annotation: int, second: bool = False) -> Task:
    return Task(
        project_id=batch.project_id,
        batch=batch,
        document_id=document,
        annotation_id=annotation,
        second=second,
        state=Task.State.DONE,
    )


def check_imported(project: Project, documents: QuerySet[Document], *, creator: User | None) -> Batch:
    """Documents that were imported as trusted count as submitted until a spot check bears them out."""
    trusted = documents.filter(
        project=project, split__in=OPEN_SPLITS, status=Status.ACCEPTED, review=Document.Review.IMPORTED
    )
    with transaction.atomic():
        project.lock()
        if not (size := trusted.count()):
            raise Conflict("nothing_to_check", _("None of these documents was imported as trusted."))
        if size > 5 * MAX_SIZE:
            message = _("One spot check may cover %(limit)s documents. Import them in parts.")
            raise Conflict("too_many_documents", message, limit=5 * MAX_SIZE)
        batch = new_batch(project, Batch.Kind.IMPORTED, size, creator)
        for page in pages(trusted.values_list("id", "final"), 5000):
            Task.objects.bulk_create(_done(batch, pk, final) for pk, final in page)
        Document.objects.filter(pk__in=batch.tasks.values("document")).update(
            status=Status.SUBMITTED, review=""
        )
    advance(batch.pk)
    batch.refresh_from_db()
    return batch


def adjudicate_imported(member: Member, size: int = 200) -> Batch:
    project = require(member, "lead").project
    with transaction.atomic():
        project.lock()
        ids = list(imported_disputes(project).order_by("id").values_list("pk", flat=True)[:size])
        if not ids:
            raise Conflict("no_disputes", _("No imported disagreement is waiting."))
        batch = new_batch(project, Batch.Kind.OPINIONS, len(ids), member.user)
        rows = imported_opinions().filter(document__in=ids).order_by("id").values_list("document", "id")
        firsts: dict[int, int] = {}
        Task.objects.bulk_create(
            _done(batch, document, pk, second=firsts.setdefault(document, pk) != pk) for document, pk in rows
        )
    advance(batch.pk)
    batch.refresh_from_db()
    return batch
