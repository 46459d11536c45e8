"""Feedback: what the model is unsure of goes back to people, with a random sample beside it."""

import math

from annotator.corpus.models import Document
from annotator.corpus.selectors import unlabelled
from annotator.corpus.splits import learnable
from annotator.jobs.running import Run
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import serving_model
from annotator.learning.suggesting import score_documents, scored_by
from annotator.prelabels.models import Suggestion
from annotator.projects.models import Project
from annotator.workflow.batches import Pick, draw_random, open_batch, take_free
from annotator.workflow.models import Batch


def _most_doubtful(project: Project, version: ModelVersion, apart_from: set[int]) -> list[Pick]:
    budget = project.options.feedback_doubtful
    free = learnable(project).filter(status=Document.Status.UNLABELLED)
    in_band = Suggestion.objects.filter(
        document__in=free, source=Suggestion.Source.MODEL, version=version.pk, doubt__gt=0
    )
    by_text: dict[int, int] = {}  # a copy would teach nothing new
    for pk, fingerprint in in_band.order_by("-doubt", "document").values_list(
        "document", "document__fingerprint"
    ):
        if pk not in apart_from and len(by_text) < budget:
            by_text.setdefault(fingerprint, pk)
    return [(pk, "doubtful") for pk, _fingerprint in take_free(list(by_text.values()))]


def _make_batch(project: Project, version: ModelVersion) -> dict[str, int | None]:
    options = project.options
    # The random ones are drawn first, or they would be a sample of the easy rest. A small pool is shared out.
    share = options.feedback_random / max(options.feedback_random + options.feedback_doubtful, 1)
    sample = draw_random(
        project, min(options.feedback_random, math.ceil(share * unlabelled(project).count()))
    )
    doubtful = _most_doubtful(project, version, {pk for pk, _reason in sample})
    batch = open_batch(project, Batch.Kind.FEEDBACK, doubtful + sample) if doubtful or sample else None
    return {"batch": batch.pk if batch else None, "doubtful": len(doubtful), "random": len(sample)}


def feed_back(run: Run) -> None:
    project = run.project
    if version := serving_model(project):
        pool = learnable(project).filter(~scored_by(version), status=Document.Status.UNLABELLED)
        ids = list(pool.order_by("?").values_list("pk", flat=True)[: project.options.feedback_scored])
        score_documents(run, version, ids)
    with run.finish() as result:
        project.lock()
        is_open = project.batches.filter(kind=Batch.Kind.FEEDBACK, state__in=Batch.OPEN).exists()
        result |= {"batch": None, "already_open": is_open}
        if version and not is_open:
            result |= _make_batch(project, version) | {"scored": len(ids)}
