"""Feedback: what the model is unsure of goes back to people, with a random sample beside it."""

import math
from collections import defaultdict
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.splits.assign import align_groups, learnable, offer_to_dev
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.pool_scores import in_doubt, most_doubtful, score_in_shards
from annotator.learning.active.quick_learner import best_predictor
from annotator.learning.models import LiveSample
from annotator.learning.selectors import serving_model
from annotator.learning.versions.predictor import Predictor, predictor_of
from annotator.prelabels.models import Suggestion
from annotator.projects import audit
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.workflow.batches.create import open_batch
from annotator.workflow.batches.draw import lock_unlabelled
from annotator.workflow.models import Batch
from extraction.errors import Refused
from extraction.quality.scores import Tally

QUICK_SLICE = 1000  # the quick learner keeps every output of the encoder in memory


def has_open_batch(project: Project) -> bool:
    return project.batches.filter(kind=Batch.Kind.FEEDBACK, state__in=Batch.OPEN).exists()


def start_feedback(*, project: Project, creator: User | None) -> Job:
    if has_open_batch(project) or project.jobs.filter(kind="feedback", state__in=Job.OPEN).exists():
        raise Conflict("feedback_open", _("A feedback batch is still open, so no new one was made."))
    return jobs.enqueue(jobs.create(project=project, kind="feedback", creator=creator))


def score_pool(run: JobRun) -> tuple[Predictor, list[int]]:
    """A bounded slice of the pool, in random order, as the serving model or else the quick learner sees it."""
    project, version = run.project, serving_model(run.project)
    if not (predictor := predictor_of(version) if version else best_predictor(run)):
        raise Refused("no_model", _("There is no model yet. Label about 20 documents, or retrain."))
    size = project.options.feedback_scored if version else min(project.options.feedback_scored, QUICK_SLICE)
    free = learnable(project).filter(status=Document.Status.UNLABELLED)
    ids = list(free.order_by("?").values_list("pk", flat=True)[:size])
    score_in_shards(run, predictor, ids)
    return predictor, ids


def _make_batch(project: Project, predictor: Predictor, ids: list[int]) -> dict[str, int | None]:
    options = project.options
    # The random ones are drawn first, or they would be a sample of the easy rest. A small pool is shared out.
    share = options.feedback_random / max(options.feedback_random + options.feedback_doubtful, 1)
    sample = dict(lock_unlabelled(ids[: min(options.feedback_random, math.ceil(share * len(ids)))]))
    offer_to_dev(project, sample.values())
    picks = most_doubtful(
        project, in_doubt(project, predictor.key).exclude(document__in=sample), options.feedback_doubtful
    )
    free = dict(lock_unlabelled([pk for pk, _reason in picks]))
    picks = [pick for pick in picks if pick[0] in free]
    if not picks and not sample:
        return {"batch": None, "doubtful": 0, "random": 0}
    batch = open_batch(project, Batch.Kind.FEEDBACK, picks + [(pk, "random") for pk in sample])
    if predictor.key > 0:
        said = Suggestion.objects.filter(
            document__in=sample, source=Suggestion.Source.MODEL, version=predictor.key
        )
        tasks = dict(batch.tasks.filter(second=False).values_list("document", "pk"))
        LiveSample.objects.bulk_create(
            LiveSample(task_id=tasks[pk], version_id=predictor.key, entities=entities)
            for pk, entities in said.values_list("document", "entities")
        )
    return {"batch": batch.pk, "doubtful": len(picks), "random": len(sample)}


def feed_back(run: JobRun) -> None:
    project = run.project
    predictor, ids = (None, []) if has_open_batch(project) else score_pool(run)
    with run.finish() as result:
        project.lock()
        result |= {"batch": None, "already_open": has_open_batch(project), "scored": len(ids)}
        if predictor and not result["already_open"]:
            result |= _make_batch(project, predictor, ids)


def _labelled_samples(project: Project) -> Any:
    samples = LiveSample.objects.filter(
        version__project=project, task__document__status=Document.Status.ACCEPTED
    )
    return samples.filter(task__document__split__in=[Document.Split.POOL, Document.Split.DEV])


def live_scores(project: Project) -> list[dict[str, Any]]:
    """Each version's F1 on random documents that it was asked about before anyone had labelled them."""
    labels = label_set(project)
    tallies: defaultdict[int, list[Tally]] = defaultdict(list)
    for number, said, right in _labelled_samples(project).values_list(
        "version__number", "entities", "task__document__final__entities"
    ):
        tallies[number].append(Tally.of(*(set(labels.unpack(rows, []).entities) for rows in (said, right))))
    return [
        {"model": number, "documents": len(each)} | sum(each, Tally()).to_json()
        for number, each in sorted(tallies.items())
    ]


def fresh_samples(project: Project) -> list[int]:
    """Fingerprints of labelled random documents that no version has learned from."""
    samples = _labelled_samples(project).filter(task__document__split=Document.Split.POOL)
    if (
        latest := project.model_versions.exclude(snapshot=None)
        .order_by("number")
        .values_list("snapshot__created", flat=True)
        .last()
    ):
        samples = samples.filter(task__document__final__created__gt=latest)
    return list(samples.values_list("task__document__fingerprint", flat=True)[: project.options.dev_size])


@transaction.atomic
def renew_dev(project: Project, actor: User) -> int:
    """Moves those to dev. Its oldest documents make room, and may be learned from."""
    project.lock()
    if not (fresh := fresh_samples(project)):
        raise Conflict("no_fresh_samples", _("No labelled random document is newer than the latest retrain."))
    dev = project.documents.filter(split=Document.Split.DEV)
    leaving = list(
        dev.order_by("id").values_list("fingerprint", flat=True)[
            : max(dev.count() + len(fresh) - project.options.dev_size, 0)
        ]
    )
    dev.filter(fingerprint__in=leaving).update(split=Document.Split.POOL)
    project.documents.filter(split=Document.Split.POOL, fingerprint__in=fresh).update(
        split=Document.Split.DEV
    )
    align_groups(project)
    audit.record(project, actor, "dev.renewed", added=len(fresh), removed=len(leaving))
    return len(fresh)
