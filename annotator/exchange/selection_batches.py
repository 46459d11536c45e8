"""Batches of chosen documents: a selection to label, or an import's trusted labels to check."""

from django.db.models import Q, QuerySet

from annotator.corpus.models import Document, Import
from annotator.corpus.search.selection import Selection, selected
from annotator.corpus.selectors import visible
from annotator.projects.models import Member, Project
from annotator.workflow.batches.create import MAX_SIZE, batch_from
from annotator.workflow.batches.imported import check_imported
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.models import Batch


def spot_check(member: Member, origin: Import) -> Batch:
    """Make the batch that checks an import's trusted labels."""
    attached = origin.attachments.filter(annotated=True).values("document")
    documents = visible(member.project).filter(Q(origin=origin) | Q(pk__in=attached))
    return check_imported(member.project, documents, creator=member.user)


def batchable(project: Project, selection: Selection) -> QuerySet[Document]:
    """Select the documents of a selection that a batch could take."""
    return selected(project, selection).filter(status=Document.Status.UNLABELLED).order_by("id")[:MAX_SIZE]


def batch_of(member: Member, selection: Selection) -> Batch:
    """Make a batch of a selection's unlabelled documents."""
    require_screened(member.project)
    return batch_from(member, list(batchable(member.project, selection).values_list("pk", flat=True)))
