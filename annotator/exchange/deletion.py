"""Deleting a selection of documents, with all that was done on them."""

from django.db import transaction
from django.db.models import Max, Q, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.selection import Selection, selected
from annotator.corpus.selectors import OPEN_SPLITS, pages, published
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects import audit
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.models import Batch


def _with_siblings(project: Project, documents: QuerySet[Document]) -> QuerySet[Document]:
    """A long document goes whole, or it could never be put together again."""
    if not documents.filter(parent__isnull=False).exists():
        return documents
    return published(project).filter(
        Q(pk__in=documents.values("pk")) | Q(parent__in=documents.values("parent"))
    )


def _check(project: Project, documents: QuerySet[Document]) -> None:
    if count := documents.filter(
        pk__in=project.tasks.filter(batch__state__in=Batch.OPEN).values("document")
    ).count():
        message = _("%(count)s of these documents are in an open batch. Finish or cancel it first.")
        raise Conflict("in_open_batch", message, count=count)
    if documents.exclude(split__in=OPEN_SPLITS).exists():
        raise Conflict(
            "sealed",
            _("One of these is a passage of a document that is partly sealed, and cannot be deleted."),
        )


def what_goes(project: Project, selection: Selection) -> dict[str, int]:
    """Count what deleting a selection would take."""
    documents = _with_siblings(project, selected(project, selection))
    _check(project, documents)
    return {
        "documents": documents.count(),
        "passages": documents.filter(parent__isnull=False).count(),
        "annotations": Annotation.objects.filter(document__in=documents).count(),
    }


def create_deletion(member: Member, selection: Selection, *, confirm: int | None) -> Job:
    """Make the job that deletes a selection.

    `confirm` is the number of documents that the user was shown, so that no more than those can go.
    """
    project = member.project
    if (going := what_goes(project, selection))["documents"] != confirm:
        message = _(
            "This deletes %(documents)s documents and %(annotations)s annotations. Confirm with that number of documents."
        )
        raise Conflict("confirm_deletion", message, **going).at(field="confirm")
    last = project.documents.aggregate(last=Max("id"))["last"] or 0
    return jobs.create(
        project=project,
        kind="delete",
        creator=member.user,
        selection=vars(selection),
        last=last,
        count=confirm,
    )


def delete_documents(run: JobRun) -> None:
    """Delete a confirmed selection, a page at a time."""
    project, deleted = run.project, 0
    chosen = selected(project, Selection(**run.params["selection"])).filter(id__lte=run.params["last"])
    if chosen.count() > run.params["count"]:
        raise Conflict(
            "selection_changed", _("More documents match now than were confirmed. Select them again.")
        )
    for page in pages(chosen.values_list("id", "parent_id")):
        run.progress("deleting", min(deleted / max(run.params["count"], 1), 1))
        with transaction.atomic():
            project.lock()
            documents = _with_siblings(project, Document.objects.filter(pk__in=[pk for pk, _parent in page]))
            _check(project, documents)
            deleted += documents.count()
            Document.objects.filter(pk__in={parent or pk for pk, parent in page}).only("pk").delete()
    with run.finish() as result:
        result["deleted"] = deleted
        audit.record(project, run.job.creator, "documents.deleted", count=deleted)
