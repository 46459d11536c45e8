"""The only writer of a document's status, review and final revision.

unlabelled → queued → submitted → accepted. A lead may exclude a document on the way, and put it back.
"""

from collections.abc import Sequence

from django.db.models import Exists, Max, Min, OuterRef, QuerySet, Subquery

from annotator.corpus.models import Annotation, Document
from annotator.web.prepared import update

Status, Review = Document.Status, Document.Review


def queue(documents: QuerySet[Document]) -> None:
    """Note that these have got a task. Those with submitted work stay submitted."""
    documents.filter(status=Status.UNLABELLED).update(status=Status.QUEUED)


def queue_one(document: Document) -> None:
    """Do the same for one unlabelled document that the caller has locked, in the annotator's loop."""
    document.status = Status.QUEUED
    update(Document, document.pk, status=Status.QUEUED)


def unqueue(documents: QuerySet[Document]) -> None:
    """Let those that nobody has submitted be drawn again."""
    documents.filter(status=Status.QUEUED).update(status=Status.UNLABELLED)


def submit(document_id: int, revision_id: int, *, gated: bool) -> None:
    """Make a revision final. Where there are no gates, that accepts it, and its review says so."""
    if gated:
        update(Document, document_id, final=revision_id, status=Status.SUBMITTED, review="")
    else:
        update(Document, document_id, final=revision_id, status=Status.ACCEPTED, review=Review.NONE)


def correct(document_id: int, revision_id: int) -> None:
    """Make final the revision of a fix, a review or a backfill. The status and the review stay."""
    update(Document, document_id, final=revision_id)


def accept(documents: QuerySet[Document], review: str) -> None:
    """Accept those that have a final revision, saying what vouches for them."""
    documents.exclude(final=None).update(status=Status.ACCEPTED, review=review)


def reopen(documents: QuerySet[Document]) -> None:
    """Count accepted documents as submitted again, while a batch checks them."""
    documents.filter(status=Status.ACCEPTED).update(status=Status.SUBMITTED, review="")


def exclude(document_id: int) -> None:
    """Take a document out of all work, as not fit to label."""
    Document.objects.filter(pk=document_id).update(status=Status.EXCLUDED, review="")


def restore(document: Document) -> bool:
    """Take back an exclusion. Returns whether there was one.

    A machine's answer does not come back: no check covered it, and it would pass for a person's.
    """
    kept = document.final is not None and document.final.purpose != Annotation.BY_MACHINE
    changes = {"status": Status.SUBMITTED} if kept else {"status": Status.UNLABELLED, "final": None}
    return bool(Document.objects.filter(pk=document.pk, status=Status.EXCLUDED).update(**changes))


def imported_state(review: str, *, disputed: bool) -> tuple[str, str]:
    """Give the status and review of a document with trusted labels. `review` is what its file says."""
    return ("submitted", "") if disputed else ("accepted", review or "imported")


def adopt_import(ids: Sequence[int], status: str, review: str) -> None:
    """Make final the first revision of documents that an import has just given labels."""
    # Not ORDER BY id LIMIT 1, for which PostgreSQL may walk the whole table once a document.
    own = Annotation.objects.filter(document=OuterRef("pk"))
    first = Subquery(own.values("document").annotate(first=Min("id")).values("first"))
    Document.objects.filter(pk__in=ids).update(status=status, review=review, final=first)


def forget_import(ids: Sequence[int]) -> None:
    """Make documents unlabelled again, deleting the revisions that an import gave them."""
    Document.objects.filter(pk__in=ids).update(final=None, status=Status.UNLABELLED, review="")
    Annotation.objects.filter(document__in=ids).delete()


def adopt_machine_answers(ids: Sequence[int]) -> None:
    """Make final the revision that a machine has just given each of these. It waits for its batch's check."""
    own = Annotation.objects.filter(document=OuterRef("pk"))
    last = Subquery(own.values("document").annotate(last=Max("id")).values("last"))
    Document.objects.filter(pk__in=ids).update(status=Status.SUBMITTED, review=Review.MACHINE, final=last)


def forget_machine_answers(ids: Sequence[int]) -> None:
    """Make documents unlabelled again, deleting a machine's revisions unless a person's was made from them."""
    documents = Document.objects.filter(pk__in=ids)
    documents.exclude(status=Status.EXCLUDED).update(status=Status.UNLABELLED)
    documents.update(final=None, review="")
    unused_machine_answers(ids).only("pk").delete()


def unused_machine_answers(ids: Sequence[int]) -> QuerySet[Annotation]:
    """Select a machine's revisions of those documents that have no other."""
    others = Annotation.objects.filter(document=OuterRef("document")).exclude(purpose=Annotation.BY_MACHINE)
    return Annotation.objects.filter(~Exists(others), document__in=ids, purpose=Annotation.BY_MACHINE)


def doubt(documents: QuerySet[Document]) -> None:
    """Count as only submitted what stood on a machine's answer that has been withdrawn.

    It is still a machine's work, unless a person has since gone over the whole document.
    """
    documents.update(status=Status.SUBMITTED)
    documents.filter(final__purpose__in=["correct", "review"]).update(review="")
