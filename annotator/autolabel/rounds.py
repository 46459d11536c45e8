"""Rounds: people label, the model retrains, a machine batch takes what it now can, until the pool is empty."""

import logging

from django.db import transaction
from django.utils import timezone

from annotator.autolabel import batches
from annotator.autolabel.labellers import MODEL
from annotator.autolabel.models import Rounds
from annotator.autolabel.planning import ROUND_SENTENCES
from annotator.corpus.search.selection import Selection
from annotator.corpus.selectors import unlabelled
from annotator.jobs.models import Job
from annotator.jobs.services import AlreadyRunning
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import newly_accepted, serving_model
from annotator.learning.training.retrain import start_retrain
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.workflow.batches.create import check_feasible
from annotator.workflow.batches.draw import proposed_size
from annotator.workflow.models import Batch
from extraction.errors import Refused

_ONE_RANDOM_IN = 3  # of people's documents, while no batch is in sight: the plan needs a dev set

log = logging.getLogger(__name__)


@transaction.atomic
def start_rounds(member: Member, *, max_error: float, size: int | None = None) -> None:
    """Go on in rounds from now on."""
    project = require(member, "lead").project
    check_feasible(project, Batch.Kind.REGULAR)
    values = {
        "creator": member.user,
        "max_error": max_error,
        "size": size or proposed_size(project, ROUND_SENTENCES),
    }
    Rounds.objects.update_or_create(
        project=project, defaults=values | {"running": True, "problem": None, "started": timezone.now()}
    )
    audit.record(project, member.user, "rounds.started", max_error=max_error)


def stop_rounds(member: Member) -> None:
    """Start nothing more. Open batches and jobs go on."""
    if Rounds.objects.filter(project=require(member, "lead").project, running=True).delete()[0]:
        audit.record(member.project, member.user, "rounds.stopped")


def are_running(project: Project) -> bool:
    """Say whether a project goes on in rounds."""
    return Rounds.objects.filter(project=project, running=True).exists()


def _last_try(rounds: Rounds, version: ModelVersion) -> Job | None:
    since = max(rounds.started, version.served or version.created)
    return rounds.project.jobs.filter(kind="auto-label", created__gte=since).order_by("id").last()


def _passed(tried: Job) -> bool:
    made = (tried.result or {}).get("batch")
    return Batch.objects.filter(pk=made or 0, state=Batch.State.ACCEPTED).exists()


def _was_put_off(tried: Job | None) -> bool:
    return bool(tried and (tried.result or {}).get("put_off"))


def _try_machine(rounds: Rounds) -> None:
    params = {"source": MODEL, "max_error": rounds.max_error, "round_size": rounds.size}
    batches.start(
        "auto-label", project=rounds.project, creator=rounds.creator, selection=Selection(), **params
    )


def _retrain_is_due(rounds: Rounds) -> bool:
    """Not for the last few documents, which people would have labelled before it ended."""
    return (
        2 * newly_accepted(rounds.project) >= rounds.size
        and unlabelled(rounds.project)[rounds.size :].exists()
    )


def _failure(rounds: Rounds) -> Job | None:
    own = rounds.project.jobs.filter(kind__in=["retrain", "auto-label"], created__gte=rounds.started)
    return own.filter(state__in=[Job.State.FAILED, Job.State.CANCELLED]).first()


def _step(rounds: Rounds) -> None:
    project: Project = rounds.project
    if project.jobs.filter(
        kind__in=["retrain", "auto-label", "feedback", "import"], state__in=Job.OPEN
    ).exists():
        return
    if job := _failure(rounds):
        Rounds.objects.filter(pk=rounds.pk).update(running=False, problem=job.error)
        return
    waiting = set(project.batches.filter(state__in=Batch.OPEN).values_list("kind", flat=True))
    if Batch.Kind.MACHINE in waiting:
        return
    version = serving_model(project)
    tried = _last_try(rounds, version) if version else None
    if not unlabelled(project).exists():
        Rounds.objects.filter(pk=rounds.pk).update(running=False)
    elif version and (
        not tried or _passed(tried)
    ):  # a version gets one try, and another after each that passed
        _try_machine(rounds)
    elif waiting & {Batch.Kind.REGULAR, Batch.Kind.FEEDBACK}:
        return
    elif _retrain_is_due(rounds):
        start_retrain(project=project, creator=None)
    elif tried and _was_put_off(tried) and project.batches.filter(closed__gt=tried.created).exists():
        _try_machine(rounds)  # people have done their round, and no better version came of it
    else:
        random = 0 if _was_put_off(tried) else rounds.size // _ONE_RANDOM_IN
        batches.hardest_to_people(project, rounds.creator, rounds.size, random=random)


def go_on() -> None:
    """Start the next step in each project that runs in rounds; a step of the tick."""
    for rounds in Rounds.objects.filter(running=True, project__archived=False).select_related(
        "project", "creator"
    ):
        try:
            _step(rounds)
        except AlreadyRunning:
            pass
        except Refused as error:
            if error.code != "still_searching":
                Rounds.objects.filter(pk=rounds.pk).update(running=False, problem=error.to_json())
        except Exception:  # one project's trouble must not stop the others
            log.exception("The rounds of project %s could not go on", rounds.pk)
