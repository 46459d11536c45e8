"""Batches of work that was labelled elsewhere. Their label tasks are born done, so the usual gates apply."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import OPEN_SPLITS, pages
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.batches.create import MAX_SIZE, open_batch
from annotator.workflow.batches.draw import imported_disputes, imported_opinions
from annotator.workflow.models import Batch, Task

Status = Document.Status


def _done(document: int, annotation: int, second: bool = False) -> Task:
    return Task(document_id=document, annotation_id=annotation, second=second, state=Task.State.DONE)


def check_imported(project: Project, documents: QuerySet[Document], *, creator: User | None) -> Batch:
    """Make the batch that checks imported work.

    Documents that were imported as trusted count as submitted until a spot check bears them out.
    """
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
        tasks = [
            _done(pk, final) for page in pages(trusted.values_list("id", "final"), 5000) for pk, final in page
        ]
        return open_batch(project, Batch.Kind.IMPORTED, tasks, creator=creator)


def open_disputes(member: Member, opinions: Sequence[Sequence[Annotation]]) -> Batch:
    """Make a batch that adjudicates these documents' opinions, of which each final revision comes first."""
    tasks = [
        _done(each.document_id, each.pk, second=each != given[0]) for given in opinions for each in given
    ]
    return open_batch(member.project, Batch.Kind.OPINIONS, tasks, creator=member.user)


@transaction.atomic
def adjudicate_imported(member: Member, size: int = 200) -> Batch:
    """Make a batch of the documents on which imported opinions differ."""
    project = require(member, "lead").project
    project.lock()
    finals = imported_disputes(project).order_by("id").values_list("pk", "final")[:size]
    opinions = {pk: [Annotation(pk=final, document_id=pk)] for pk, final in finals}
    if not opinions:
        raise Conflict("no_disputes", _("No imported disagreement is waiting."))
    for revision in imported_opinions().filter(document__in=opinions).only("document").order_by("id"):
        if revision not in opinions[revision.document_id]:
            opinions[revision.document_id].append(revision)
    return open_disputes(member, list(opinions.values()))
