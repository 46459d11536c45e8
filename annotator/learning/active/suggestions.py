"""Model suggestions are made in advance, so that an annotator never waits for the model."""

import math

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Length

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.corpus.selectors import unlabelled
from annotator.jobs.runner import JobRun
from annotator.learning.active.pool_scores import in_doubt, most_doubtful, score_documents, unscored
from annotator.learning.active.quick_learner import best_predictor, best_scorer, fit_is_due
from annotator.learning.selectors import latest_fit, serving_model, up_to
from annotator.learning.versions.predictor import Scorer
from annotator.projects.models import Project
from annotator.workflow.batches.draw import Pick, draw_random, lock_unlabelled
from annotator.workflow.models import Assignment, Task

HEAD = 600  # documents kept scored ahead of the annotators
HEAD_CHARACTERS = 25_000
PLANNED = 10  # tasks that a solo project's queue holds, in the model's order


def _waiting(project: Project) -> QuerySet[Task]:
    return project.tasks.filter(state=Task.State.OPEN, purpose=Task.Purpose.LABEL, blind=False)


def head_of_queue(project: Project) -> list[int]:
    """List the documents that people will get next, or in a solo project may."""
    rows = list(
        _waiting(project).order_by("priority", "id").values_list("document", Length("document__text"))[:HEAD]
    )
    if project.solo:
        rows += unlabelled(project).order_by("id").values_list("pk", Length("text"))[:HEAD]
    return up_to(rows[:HEAD], HEAD_CHARACTERS)


def _plan(project: Project, picks: list[Pick]) -> None:
    free = {document.pk for document in lock_unlabelled([pk for pk, _reason in picks])}
    Task.objects.bulk_create(
        Task(project=project, document_id=pk, reason=reason) for pk, reason in picks if pk in free
    )
    lifecycle.queue(Document.objects.filter(pk__in=free))


def order_solo_queue(project: Project, scorer: Scorer) -> None:
    """Replace the doubtful picks that nobody has opened, and keeps random ones at their share, for dev's sake."""
    options, own = project.options, project.tasks.filter(batch=None, purpose=Task.Purpose.LABEL)
    with transaction.atomic():
        project.lock()
        unopened = own.filter(
            ~Exists(Assignment.objects.filter(task=OuterRef("pk"))),
            state=Task.State.OPEN,
            reason__in=["doubtful", "rare"],
        )
        stale = dict(unopened.select_for_update(skip_locked=True).values_list("pk", "document"))
        Task.objects.filter(pk__in=stale).delete()
        lifecycle.unqueue(Document.objects.filter(pk__in=stale.values()))
        # Passages keep the order of their text.
        _plan(
            project, most_doubtful(project, in_doubt(project, scorer).filter(document__parent=None), PLANNED)
        )
    counts = own.aggregate(
        random=Count("id", filter=Q(reason="random")),
        picked=Count("id", filter=Q(reason__in=["doubtful", "rare"])),
    )
    lacking = (
        math.floor(counts["picked"] * options.feedback_random / max(options.feedback_doubtful, 1))
        - counts["random"]
    )
    if lacking > 0:
        with transaction.atomic():
            project.lock()
            _plan(project, draw_random(project, min(lacking, PLANNED)))


def _orders_queue(project: Project) -> bool:
    return project.solo and project.options.order_by_doubt


def suggest(run: JobRun) -> None:
    """Score the head of the queue with the best model."""
    project, scored = run.project, 0
    if predictor := best_predictor(run):
        for again in (False, True):  # the second time, for what was just drawn at random
            ids = unscored(project, predictor.scorer, head_of_queue(project))
            score_documents(run, predictor, ids)
            scored += len(ids)
            if not again and _orders_queue(project):
                order_solo_queue(project, predictor.scorer)
    with run.finish() as result:
        result["scored"] = scored


def suggestions_are_due(project: Project) -> bool:
    """Say whether a fit is due, or the head of the queue lacks suggestions."""
    if fit_is_due(project, latest_fit(project), serving_model(project)):
        return True
    if (scorer := best_scorer(project)) is None:
        return False
    running_low = _orders_queue(project) and _waiting(project)[: PLANNED // 2].count() < PLANNED // 2
    if running_low and in_doubt(project, scorer).filter(document__parent=None).exists():
        return True
    return bool(unscored(project, scorer, head_of_queue(project)[: HEAD // 2]))
