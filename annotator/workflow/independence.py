"""Who is independent of a document's answers: anyone who never wrote them and was never shown them.

Each function gives a condition on tasks, for one person.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.models import Annotation
from annotator.workflow.models import Assignment, Exposure, Task


def _handed_another(user: int, which: Q) -> Exists:
    """Match where they were handed another such task on the document, even if they skipped it."""
    handed = Assignment.objects.filter(which, task__document=OuterRef("document"), user=user)
    return Exists(handed.exclude(task=OuterRef("pk")))


def _wrote(user: int) -> QuerySet[Annotation]:
    return Annotation.objects.filter(document=OuterRef("document"), author=user)


def has_no_other_part(user: int) -> Q:
    """Match where they have no other task on the document in this batch: done, in hand, or kept for them."""
    same = Task.objects.filter(document=OuterRef("document"), batch=OuterRef("batch"))
    theirs = Q(holder=user) | Q(assignee=user, state=Task.State.OPEN, purpose__in=Task.OPINIONS)
    return Q(~Exists(same.filter(theirs).exclude(pk=OuterRef("pk"))))


def is_still_blind(user: int) -> Q:
    """Match where they have seen no answer to the document and none of its suggestions, in any batch."""
    shown = Exposure.objects.filter(document=OuterRef("document"), user=user)
    return Q(~Exists(_wrote(user)), ~Exists(shown), ~_handed_another(user, Q(task__blind=False)))


def had_no_hand_in_it(user: int) -> Q:
    """Match where they neither shaped the answer that is to be checked nor worked from its suggestions.

    A check shows the answer anyway, so having looked at it, or given a blind second opinion, is no bar.
    """
    seconds = Task.objects.filter(annotation=OuterRef("pk"), second=True)
    shaped = _wrote(user).filter(~Exists(seconds))
    return Q(~Exists(shaped), ~_handed_another(user, Q(task__second=False)))


def did_not_answer_it(user: int) -> Q:
    """Match the checks of questions and backfill whose document they had no task on in this batch."""
    return Q(~_handed_another(user, Q(task__batch=OuterRef("batch"), task__purpose__in=_PARTIAL_WORK)))


_PARTIAL_WORK = (Task.Purpose.VERIFY, Task.Purpose.BACKFILL)
