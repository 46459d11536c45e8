"""A retrain: snapshot in, model version out."""

import json
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document, Snapshot
from annotator.corpus.snapshots import take_snapshot
from annotator.corpus.splits import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.running import Run
from annotator.learning.models import ModelVersion
from annotator.learning.trainer import training_events
from annotator.projects import audit
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.files import local_path, store_folder
from extraction.models import card
from extraction.models.recipes import DEFAULT_RECIPE, recipe_named


@transaction.atomic
def start_retrain(*, project: Project, creator: User, recipe: str = DEFAULT_RECIPE, seed: int = 0) -> Job:
    recipe_named(recipe)
    project.lock()
    if project.jobs.filter(kind="retrain", state__in=Job.OPEN).exists():
        raise Conflict("already_training", _("A retrain is already under way. Wait for it, or cancel it."))
    if not learnable(project).filter(status=Document.Status.ACCEPTED).exists():
        raise Conflict("nothing_accepted", _("There is no accepted work to learn from yet."))
    return jobs.enqueue(
        jobs.create(project=project, kind="retrain", creator=creator, recipe=recipe, seed=seed)
    )


def _train(run: Run, snapshot: Snapshot, out: Path) -> None:
    arguments = [str(local_path(snapshot.file)), f"--out={out}", f"--encoder={settings.ENCODER}"]
    arguments += [f"--recipe={run.params['recipe']}", f"--seed={run.params['seed']}"]
    latest: dict[str, Any] = {"stage": "loading", "progress": 0}
    with closing(training_events(arguments)) as events:
        for event in events:
            latest |= event
            run.progress(latest["stage"], latest["progress"])
            if "loss" in event:
                run.plot({name: event[name] for name in ("step", "loss", "f1", "outside")})


def promote(version: ModelVersion, actor: User | None) -> None:
    """Make this version serve, and have the pool scored by it. Call it in a transaction."""
    project = version.project
    project.lock()
    project.model_versions.filter(serving=True).update(serving=False)
    version.serving = True
    version.save(update_fields=["serving"])
    audit.record(project, actor, "model.promoted", number=version.number)
    jobs.enqueue(jobs.create(project=project, kind="feedback", creator=actor))


def retrain(run: Run) -> None:
    project = run.project
    run.progress("snapshot", 0)
    snapshot = take_snapshot(project)
    with tempfile.TemporaryDirectory(dir=settings.HOME, prefix="training-") as out:
        _train(run, snapshot, Path(out))
        run.progress("storing", 0)
        about = json.loads(Path(out, card.FILE).read_bytes())
        folder = store_folder("models", Path(out))
    with run.finish() as result:
        version = ModelVersion.objects.create(
            project=project,
            number=(project.model_versions.aggregate(last=Max("number"))["last"] or 0) + 1,
            snapshot=snapshot,
            job=run.job,
            folder=folder,
            card=about,
            label_ids=snapshot.label_ids,
        )
        promote(version, run.job.creator)
        f1 = about["scores"] and about["scores"]["strict"]["f1"]
        result |= {"model": version.number, "f1": f1, "calibrated": about["calibrated"]} | about["counts"]
