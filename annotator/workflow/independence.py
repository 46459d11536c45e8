"""Who is independent of a document's answers: anyone who never wrote them and was never shown them.

Each function gives a condition on tasks, for one person.
"""

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.models import Annotation
from annotator.workflow.models import Assignment, Exposure, Task


def _saw_suggestions(user: int) -> Exists:
    """Match where they were handed a task on the document that was not blind, even if they skipped it."""
    return Exists(
        Assignment.objects.filter(task__document=OuterRef("document"), user=user, task__blind=False)
    )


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
    return Q(~Exists(_wrote(user)), ~Exists(shown), ~_saw_suggestions(user))


def had_no_hand_in_it(user: int) -> Q:
    """Match the checks of an answer that they neither wrote nor gave the opinion that it was made from.

    A check shows the answer anyway, so having looked at it is no bar. Nor is having checked an earlier answer:
    or else a batch could escape its only checker by being cancelled and made again.
    """
    started_from = Task.objects.filter(document=OuterRef(OuterRef("document")), purpose__in=Task.OPINIONS)
    theirs = Q(pk=OuterRef("based_on")) | Q(purpose__in=Task.OPINIONS, pk__in=started_from.values("based_on"))
    return Q(~Exists(_wrote(user).filter(theirs)))


def did_not_answer_it(user: int) -> Q:
    """Match the checks of a question or a backfill that they gave no answer to."""
    answered = Task.objects.filter(Q(holder=user) | Q(follows__holder=user), pk=OuterRef("follows"))
    return Q(~Exists(answered))
