"""Undoing an import."""

from collections.abc import Iterator

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document, Import, SpanAnswer
from annotator.corpus.selectors import pages
from annotator.corpus.splits.assign import move_to_pool
from annotator.corpus.splits.hold_out import release_near_duplicates
from annotator.exchange.imports.new_labels import take_back_labels
from annotator.exchange.models import Attachment
from annotator.prelabels.models import Suggestion
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.models import Assignment, Batch, Task


def _worked_on(documents: QuerySet[Document]) -> QuerySet[Document]:
    in_batch = Task.objects.filter(document=OuterRef("pk"), batch__isnull=False).exclude(
        batch__state=Batch.State.CANCELLED
    )
    return documents.filter(
        Exists(Annotation.objects.filter(document=OuterRef("pk"), author__isnull=False))
        | Exists(SpanAnswer.objects.filter(document=OuterRef("pk")))
        | Exists(Assignment.objects.filter(task__document=OuterRef("pk"), draft__isnull=False))
        | Exists(in_batch)
    )


@transaction.atomic
def _take_back(records: list[Attachment]) -> None:
    documents = Document.objects.filter(pk__in=[record.document_id for record in records])
    kept = set(_worked_on(documents).values_list("pk", flat=True))
    free = [record for record in records if record.document_id not in kept]
    annotated = [record.document_id for record in free if record.annotated]
    lifecycle.forget_import(annotated)
    move_to_pool(record.document_id for record in free if record.moved)
    suggested = [record for record in free if record.replaced is not None]
    Suggestion.objects.filter(
        document__in=[record.document_id for record in suggested], source="import"
    ).delete()
    Suggestion.objects.bulk_create(
        Suggestion(document_id=record.document_id, source="import", **record.replaced)
        for record in suggested
        if record.replaced
    )
    Attachment.objects.filter(pk__in=[record.pk for record in records]).delete()


def _take_back_all(origin: Import) -> Iterator[None]:
    while records := list(origin.attachments.all()[:500]):
        _take_back(records)
        yield


def clear(origin: Import) -> Iterator[None]:
    """Remove a hidden import, a piece at each step."""
    if origin.documents.filter(split=Document.Split.GOLD).exists():
        release_near_duplicates(origin.project, abandoned=origin)
    yield from _take_back_all(origin)
    for page in pages(origin.documents.values_list("id")):
        Document.objects.filter(pk__in=[pk for (pk,) in page]).only("pk").delete()
        yield
    origin.delete()


def _repeated_by(origin: Import) -> Import | None:
    """Find a later import that skipped some of its documents, because they were already there."""
    for later in (
        origin.project.imports.filter(pk__gt=origin.pk, published=True).select_related("job").order_by("-id")
    ):
        skipped_some = bool(later.job and (later.job.result or {}).get("skipped"))
        if skipped_some if later.repeats is None else origin.pk in later.repeats:
            return later
    return None


def undo_import(member: Member, origin: Import) -> None:
    """Undo an import that nothing depends on. Its documents are hidden at once, and the tick removes them."""
    project = member.project
    with transaction.atomic():
        project.lock()
        if origin.documents.filter(split=Document.Split.GOLD).exists():
            require(member, "admin")
        later = Attachment.objects.filter(origin__gt=origin.pk, origin__project=project).exclude(
            annotated=False, replaced__isnull=True
        )
        for documents in (
            origin.documents.all(),
            Document.objects.filter(
                pk__in=origin.attachments.exclude(annotated=False, replaced__isnull=True).values("document")
            ),
        ):
            if count := _worked_on(documents).count():
                message = _(
                    "It cannot be undone: %(count)s of its documents have work on them or are in a batch."
                )
                raise Conflict("import_in_use", message, count=count)
            if later.filter(document__in=documents).exists():
                raise Conflict(
                    "import_in_use", _("A later import added to its documents. Undo that one first.")
                )
        if repeated := _repeated_by(origin):
            message = _(
                "The later import %(name)s has some of the same documents, and would lose them. Undo that one first."
            )
            raise Conflict("import_in_use", message, name=repeated.name)
        Import.objects.filter(pk=origin.pk).update(published=False)
        project.tasks.filter(
            document__origin=origin, state__in=[*Task.UNFINISHED, Task.State.AT_HAND]
        ).delete()
        audit.record(project, member.user, "import.undone", name=origin.name)
    for _piece in _take_back_all(origin):
        pass
    take_back_labels(origin)
