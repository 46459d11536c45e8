"""Feedback: what the model is unsure of goes back to people, with a random sample beside it."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from django.db import transaction
from django.db.models import Q
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.splits import assign
from annotator.corpus.splits.hold_out import hold_near_duplicates
from annotator.corpus.splits.training_data import learnable, scoring_examples, training_examples
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.pool_scores import in_doubt, most_doubtful, score_in_shards
from annotator.learning.active.quick_learner import best_predictor
from annotator.learning.models import LiveSample
from annotator.learning.outputs import LiveScore
from annotator.learning.selectors import accepted, serving_model
from annotator.learning.versions.evaluation import predict_all
from annotator.learning.versions.predictor import Predictor, Scorer, predictor_of
from annotator.projects import audit
from annotator.projects.labels import Rows, label_set
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.workflow.batches.create import check_feasible, label_tasks, open_batch
from annotator.workflow.batches.draw import lock_unlabelled
from annotator.workflow.models import Batch
from extraction.errors import Refused
from extraction.quality.scores import Tally
from extraction.spans import Category, Span

QUICK_SLICE = 1000  # the quick learner keeps every output of the encoder in memory
# A later app adds a test of whether it picks people's documents in a project. Feedback then comes only when asked for.
PICKED_ELSEWHERE: list[Callable[[Project], bool]] = []


def has_open_batch(project: Project) -> bool:
    """Say whether a feedback batch is still open."""
    return project.batches.filter(kind=Batch.Kind.FEEDBACK, state__in=Batch.OPEN).exists()


def _check_can_open(project: Project, creator: User | None) -> None:
    if not (project.options.feedback_doubtful or project.options.feedback_random):
        raise Conflict("feedback_off", _("The settings give a feedback batch no documents."))
    if creator is None and any(picks(project) for picks in PICKED_ELSEWHERE):
        raise Conflict("in_rounds", _("The rounds choose what people label."))
    if has_open_batch(project):
        raise Conflict("feedback_open", _("A feedback batch is still open, so no new one was made."))
    check_feasible(project, Batch.Kind.FEEDBACK)


def start_feedback(*, project: Project, creator: User | None) -> Job:
    """Start the job that makes a feedback batch."""
    _check_can_open(project, creator)
    return jobs.start(project=project, kind="feedback", creator=creator, alone=True)


def slice_of_pool(run: JobRun) -> tuple[Predictor, list[int]]:
    """Choose the serving model or else the quick learner, and as much of the pool as it should read, in random order."""
    project, version = run.project, serving_model(run.project)
    hold_near_duplicates(project)
    if not (predictor := predictor_of(version) if version else best_predictor(run)):
        raise Refused("no_model", _("There is no model yet. Label about 20 documents, or retrain."))
    size = project.options.feedback_scored if version else min(project.options.feedback_scored, QUICK_SLICE)
    free = learnable(project).filter(status=Document.Status.UNLABELLED)
    return predictor, list(free.order_by("?").values_list("pk", flat=True)[:size])


@transaction.atomic
def _draw_sample(project: Project, ids: list[int]) -> list[int]:
    """Draw the random part before the model reads anything: it may join dev, and must not be the easy rest."""
    project.lock()
    options = project.options
    share = options.feedback_random / (options.feedback_random + options.feedback_doubtful)  # of a small pool
    sample = lock_unlabelled(ids[: min(options.feedback_random, math.ceil(share * len(ids)))])
    assign.offer_to_dev(project, sample)
    assign.keep_for_dev(document.pk for document in sample)
    return [document.pk for document in sample]


def _said_of(run: JobRun, predictor: Predictor, sample: list[int]) -> dict[int, Rows]:
    """Ask a version about the sample, for its live score. Nobody is shown these answers."""
    if predictor.scorer.quick:
        return {}
    which, labels = Q(pk__in=sample), label_set(run.project)
    examples = dict(
        [*training_examples(run.project, which), *scoring_examples(run.project, which, with_kept=True)]
    )
    found = predict_all(run, predictor, list(examples.values()), "scoring")
    said = (labels.pack(each.answer) for each in found)
    return {pk: marks.entities + marks.categories for pk, marks in zip(examples, said, strict=True)}


def _make_batch(
    project: Project, scorer: Scorer, sample: list[int], said: dict[int, Rows]
) -> dict[str, int | None]:
    picks = most_doubtful(
        project, in_doubt(project, scorer).exclude(document__in=sample), project.options.feedback_doubtful
    )
    picks += [(pk, "random") for pk in sample]
    free = {document.pk for document in lock_unlabelled([pk for pk, _reason in picks])}
    if not (tasks := label_tasks(pick for pick in picks if pick[0] in free)):
        return {"doubtful": 0, "random": 0}
    batch = open_batch(project, Batch.Kind.FEEDBACK, tasks, creator=None)
    LiveSample.objects.bulk_create(
        LiveSample(task=task, version_id=scorer.id, entities=said[task.document_id])
        for task in tasks
        if task.document_id in said
    )
    drawn = len(free.intersection(sample))
    return {"batch": batch.pk, "doubtful": len(tasks) - drawn, "random": drawn}


def feed_back(run: JobRun) -> None:
    """Make a feedback batch. Where none can be opened, the job ends well and says why: it follows each promotion."""
    project = run.project
    try:
        _check_can_open(project, run.job.creator)
    except Conflict as reason:
        with run.finish() as result:
            result |= {
                "batch": None,
                "already_open": has_open_batch(project),
                "scored": 0,
                "refused": reason.to_json(),
            }
        return
    predictor, ids = slice_of_pool(run)
    sample = _draw_sample(project, ids)
    score_in_shards(run, predictor, ids)
    said = _said_of(run, predictor, sample)
    with run.finish() as result:
        project.lock()
        result |= {"batch": None, "already_open": False, "scored": len(ids)}
        result |= _make_batch(project, predictor.scorer, sample, said)


def _labelled_samples(project: Project) -> Any:
    samples = LiveSample.objects.filter(
        version__project=project, task__document__status=Document.Status.ACCEPTED
    )
    return samples.filter(task__document__split__in=[Document.Split.POOL, Document.Split.DEV])


def live_scores(project: Project) -> list[LiveScore]:
    """Compute each version's F1 on random documents that it was asked about before anyone had labelled them."""
    labels = label_set(project)
    tallies: defaultdict[int, list[Tally]] = defaultdict(list)

    def marks(rows: Rows) -> set[Span | Category]:
        answer = labels.unpack([r for r in rows if "start" in r], [], [r for r in rows if "start" not in r])
        return {*answer.entities, *answer.categories}

    for number, said, entities, categories in _labelled_samples(project).values_list(
        "version__number", "entities", "task__document__final__entities", "task__document__final__categories"
    ):
        tallies[number].append(Tally.of(marks(said), marks(entities + categories)))
    return [
        {"model": number, "documents": len(each), **sum(each, Tally()).to_json()}
        for number, each in sorted(tallies.items())
    ]


def fresh_samples(project: Project) -> list[int]:
    """List the accepted random documents that no model has read, and that were labelled without suggestions."""
    kept = accepted(learnable(project)).filter(model_use=Document.ModelUse.KEPT_FOR_DEV)
    return list(kept.order_by("id").values_list("pk", flat=True)[: project.options.dev_size])


@transaction.atomic
def renew_dev(project: Project, actor: User) -> int:
    """Move the fresh samples to dev, whose oldest documents make room. Returns how many came, with their groups."""
    project.lock()
    came, left = assign.renew_dev(project, fresh_samples(project))
    if not came:
        message = _(
            "No labelled random document can join dev: a model has read each of them, or a part of its group."
        )
        raise Conflict("no_fresh_samples", message)
    audit.record(project, actor, "dev.renewed", added=came, removed=left)
    return came
