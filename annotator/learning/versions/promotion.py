"""Adding a model version, and deciding which one serves."""

from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Snapshot
from annotator.jobs import services as jobs
from annotator.jobs.runner import JobRun
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import accepted_dev, serving_model
from annotator.learning.versions.evaluation import evaluate, predict_all
from annotator.learning.versions.predictor import predictor_of
from annotator.projects import audit
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.files import store_folder
from extraction.models.card import Card
from extraction.models.prediction import scores_of
from extraction.quality.scores import Tally


@transaction.atomic
def promote(version: ModelVersion, actor: User | None) -> None:
    """Make this version serve, and have the pool scored by it."""
    project = version.project
    project.lock()
    project.model_versions.filter(serving=True).update(serving=False)
    version.serving, version.served = True, timezone.now()
    version.save(update_fields=["serving", "served"])
    audit.record(project, actor, "model.promoted", number=version.number)
    jobs.enqueue(jobs.create(project=project, kind="feedback", creator=actor))


def previous_version(project: Project) -> ModelVersion | None:
    """The one that served before this one did."""
    return project.model_versions.filter(serving=False, served__isnull=False).order_by("served").last()


def roll_back(project: Project, actor: User) -> ModelVersion:
    if not (version := previous_version(project)):
        raise Conflict("no_previous_version", _("No other version has served."))
    promote(version, actor)
    return version


def _overall(scores: dict[str, Any]) -> float:
    """F1 over entities and relations together."""
    parts = (
        Tally(*(scores[part][count] for count in ("matched", "found", "expected")))
        for part in ("strict", "relations")
    )
    return sum(parts, Tally()).f1 or 0


def add_version(
    run: JobRun,
    local: Path,
    snapshot: Snapshot | None,
    label_ids: dict[str, int],
    relation_ids: dict[str, int],
    **details: Any,
) -> None:
    """Ends the job. A retrained version serves if it is no worse than the serving one on today's dev set.

    An uploaded one may have learned from dev, so an admin decides.
    """
    project, card = run.project, Card.load(local)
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
    )
    project.refresh_from_db()  # labels may have changed while it trained
    dev_by_id = accepted_dev(project)
    dev = list(dev_by_id.values())
    evaluation = evaluate(version, dev_by_id, predict_all(run, predictor_of(version, as_trained=True), dev))
    version.card["scores"] = {
        name: evaluation.report[name]
        for name in ("strict", "lenient", "token", "relations", "labels", "lengths")
    }
    rival = serving_model(project)
    its_scores = (
        scores_of(dev, predict_all(run, predictor_of(rival, as_trained=True), dev)) if rival else None
    )
    with run.finish() as result:
        project.lock()
        version.number = (project.model_versions.aggregate(last=Max("number"))["last"] or 0) + 1
        version.save()
        evaluation.version = version
        evaluation.save()
        if promoted := snapshot is not None and (
            not its_scores or _overall(evaluation.report) >= _overall(its_scores)
        ):
            promote(version, run.job.creator)
        result |= card.counts | details
        result |= {
            "model": version.number,
            "f1": evaluation.report["strict"]["f1"],
            "calibrated": card.calibrated,
        }
        result |= {
            "promoted": promoted,
            "rival": rival and rival.number,
            "rival_f1": its_scores and its_scores["strict"]["f1"],
        }
