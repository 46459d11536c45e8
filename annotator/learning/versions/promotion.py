"""Adding a model version, and deciding which one serves."""

import hashlib
from collections import Counter
from pathlib import Path
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Snapshot
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import serving_model
from annotator.learning.versions.deletion import next_number
from annotator.learning.versions.evaluation import comparable_dev, evaluate, predict_all, scores_today
from annotator.learning.versions.predictor import predictor_of
from annotator.projects import audit
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.files import store_folder
from annotator.workflow.batches import transitions
from annotator.workflow.models import Batch
from extraction.formats import jsonl
from extraction.models.card import ModelCard
from extraction.quality.scores import Scores, main_tally


@transaction.atomic
def promote(version: ModelVersion, actor: User | None) -> None:
    """Make this version serve, and have the pool scored by it."""
    project = version.project
    project.lock()
    project.model_versions.filter(serving=True).update(serving=False)
    version.serving, version.served = True, timezone.now()
    version.save(update_fields=["serving", "served"])
    audit.record(project, actor, "model.promoted", number=version.number)
    for job in project.jobs.filter(kind="feedback", state__in=Job.OPEN):
        jobs.cancel(job)  # it asks the version that served before
    jobs.start(project=project, kind="feedback", creator=actor)


def previous_version(project: Project) -> ModelVersion | None:
    """Find the one that served before this one did."""
    return project.model_versions.filter(serving=False, served__isnull=False).order_by("served").last()


@transaction.atomic
def roll_back(project: Project, actor: User, to: int | None = None) -> ModelVersion:
    """Go back one version, and cancel the feedback batch that this one opened. Done again, it goes further back."""
    project.lock()
    version, bad = previous_version(project), serving_model(project)
    if not version or not bad:
        raise Conflict("no_previous_version", _("No other version has served."))
    if to not in (None, version.number):
        raise Conflict(
            "already_rolled_back",
            _("Version %(number)s serves now, so nothing was changed."),
            number=bad.number,
        )
    opened = project.batches.filter(
        kind=Batch.Kind.FEEDBACK, state__in=Batch.OPEN, created__gte=bad.served or bad.created
    )
    for pk in opened.values_list("pk", flat=True):
        if (batch := Batch.locked(pk)).is_open:
            transitions.cancel(batch, actor)
    project.model_versions.filter(pk=bad.pk).update(served=None)
    promote(version, actor)
    return version


def with_comparable_f1(project: Project) -> list[tuple[ModelVersion, float | None]]:
    """List the versions, newest first, each with its F1 on the newest one's dev set if it was scored on that."""
    versions = list(project.model_versions.select_related("job").order_by("-number"))
    if not versions:
        return []
    newest, result = versions[0], (versions[0].job and versions[0].job.result) or {}
    scores = {result.get("rival"): result.get("rival_f1")} | {
        each.number: each.f1
        for each in versions
        if each == newest or (each.dev_digest and each.dev_digest == newest.dev_digest)
    }
    return [(each, scores.get(each.number)) for each in versions]


def _overall(scores: Scores) -> float:
    """F1 over entities, relations and categories, less the entities' share that a wrong attribute spoils."""
    tally = main_tally(scores, "relations")
    attributes = scores.get("attributes", {}).values()
    spoilt = sum(each["entities"] * (1 - each["accuracy"]) for each in attributes) / max(len(attributes), 1)
    return 2 * (tally.matched - spoilt) / max(tally.found + tally.expected, 1)


def add_version(
    run: JobRun,
    local: Path,
    snapshot: Snapshot | None,
    label_ids: dict[str, int],
    relation_ids: dict[str, int],
    category_ids: dict[str, int],
    **details: Any,
) -> None:
    """Score a model folder, add it as a version, and end the job.

    A retrained one serves if it is no worse than the serving one on today's dev set. An uploaded one may have
    learned from dev, so an admin decides.
    """
    project, card = run.project, ModelCard.load(local)
    card.counts["near_dev"] = snapshot.counts.get("near_dev", 0) if snapshot else 0
    run.progress("storing", 0)
    version = ModelVersion(
        project=project,
        snapshot=snapshot,
        job=run.job,
        folder=store_folder("models", local),
        card=card.summary(),
        label_ids=label_ids,
        relation_ids=relation_ids,
        category_ids=category_ids,
        recipe_name=run.params.get("recipe_name", ""),
    )
    project.refresh_from_db()  # labels may have changed while it trained
    dev_by_id = comparable_dev(project)
    dev = list(dev_by_id.values())
    version.dev_digest = hashlib.sha256(b"".join(jsonl.write(dev, Counter()))).hexdigest()
    evaluation = evaluate(version, dev_by_id, predict_all(run, predictor_of(version, as_trained=True), dev))
    kept = ("strict", "lenient", "token", "relations", "labels", "lengths", "categories", "category_labels")
    version.card["scores"] = {name: evaluation.report[name] for name in kept if name in evaluation.report}
    if not any(example.entities for example in dev):  # any guess would score 0, which says nothing
        evaluation.report["strict"]["f1"] = None
    rival = serving_model(project)
    its_scores = (
        scores_today(project, dev, predict_all(run, predictor_of(rival, as_trained=True), dev))
        if rival
        else None
    )
    with run.finish() as result:
        project.lock()
        version.number = next_number(project)
        version.save()
        evaluation.version = version
        evaluation.save()
        no_worse = not its_scores or _overall(evaluation.report) >= _overall(its_scores)
        promoted = snapshot is not None and no_worse
        if promoted:
            promote(version, run.job.creator)
        result |= card.counts | details
        result |= {
            "model": version.number,
            "f1": version.f1,
            "calibrated": card.calibrated,
        }
        result |= {
            "promoted": promoted,
            "rival": rival and rival.number,
            "rival_f1": its_scores and main_tally(its_scores).f1,
        }
