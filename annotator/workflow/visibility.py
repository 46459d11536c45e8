"""Which answers a person may see. Every page, route and export that shows unaccepted work asks `reveal`.

An answer is withheld from anyone who could still give, or change, an opinion that will be compared with it.
Whoever is shown one is noted, and gets no blind task on that document afterwards.
"""

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotator.corpus.models import Annotation, Document
from annotator.projects.models import Member
from annotator.workflow.models import Batch, Exposure, Task
from annotator.workflow.purposes import PURPOSES
from annotator.workflow.tasks.eligibility import Eligibility

Status = Document.Status
_A_PAGE = 1000  # of documents


def _opinions_to_come(member: Member) -> QuerySet[Task]:
    """Select the tasks in which this member may yet give or change one of two opinions."""
    user, who = member.user_id, Eligibility.of(member)
    doubled = Task.objects.filter(
        document=OuterRef("document"), batch=OuterRef("batch"), round=OuterRef("round"), second=True
    )
    free = (Q(assignee=None) | Q(assignee=user)) & PURPOSES[Task.Purpose.LABEL].fair_to(who, user)
    to_give = Q(state__in=Task.UNFINISHED) & (Q(holder=user) | Q(assignee=user, blind=False) | free)
    to_change = Q(state=Task.State.DONE, holder=user, round=F("batch__round"), batch__exhausted=False)
    labelling = member.project.batches.filter(state__in=[Batch.State.LABELLING, Batch.State.RETURNED])
    checking = member.project.batches.filter(state=Batch.State.CHECKING)
    return Task.objects.filter(
        (Q(batch__in=labelling) & (to_give | to_change)) | (Q(batch__in=checking) & to_give),
        Exists(doubled),
        purpose__in=Task.OPINIONS,
    )


def kept_blind(member: Member) -> set[int]:
    """Find the documents whose answers this member must not see now."""
    if member.project.solo:
        return set()
    return set(_opinions_to_come(member).values_list("document", flat=True))


def _kept_blind_among(member: Member, ids: set[int]) -> set[int]:
    """For a page of documents, it spares reading every task of the open batches."""
    if len(ids) > _A_PAGE:
        return ids & kept_blind(member)
    return set(_opinions_to_come(member).filter(document__in=ids).values_list("document", flat=True))


def _at_stake(documents: QuerySet[Document]) -> QuerySet[Document]:
    """Keep those that have an answer, and may still get a blind opinion."""
    answered = Annotation.objects.filter(document=OuterRef("pk"))
    return documents.exclude(status=Status.ACCEPTED).filter(Exists(answered))


def _not_yet_shown(member: Member, documents: QuerySet[Document]) -> set[int]:
    shown = Exposure.objects.filter(document=OuterRef("pk"), user=member.user_id)
    return set(_at_stake(documents).filter(~Exists(shown)).values_list("pk", flat=True))


def withheld(member: Member, documents: QuerySet[Document]) -> set[int]:
    """Find among these the documents whose answers `reveal` has not cleared for this member. It only reads."""
    if member.project.solo or not (at_stake := set(_at_stake(documents).values_list("pk", flat=True))):
        return set()
    return _not_yet_shown(member, documents) | _kept_blind_among(member, at_stake)


def reveal(member: Member, documents: QuerySet[Document]) -> set[int]:
    """Note that a member is shown these documents' answers. Returns those that must be withheld instead."""
    if not member.project.solo and (new := _not_yet_shown(member, documents)):
        rows = (
            Exposure(document_id=pk, user_id=member.user_id) for pk in new - _kept_blind_among(member, new)
        )
        Exposure.objects.bulk_create(rows, batch_size=500, ignore_conflicts=True)
    return withheld(member, documents)
