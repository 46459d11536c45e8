"""Queuing, cancelling and rescuing jobs."""

import logging
import shutil
from datetime import timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.jobs.models import Job, Worker
from annotator.jobs.registry import KINDS, TRAINING_QUEUE
from annotator.projects import audit
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from extraction.errors import Refused
from extraction.models.hardware import gpu_name

STALE = timedelta(seconds=settings.STALE_SECONDS)  # with no heartbeat, or with a message that may be lost
MAX_ATTEMPTS = 3

log = logging.getLogger(__name__)


class AlreadyRunning(Conflict):
    """Another job of the kind is queued or running."""


def sign_of_life(name: str, queue: str) -> None:
    """Note that a worker is alive, how much disk it has left, and what it would train on."""
    state = {"queue": queue, "seen": timezone.now(), "free_bytes": shutil.disk_usage(settings.HOME).free}
    device = (gpu_name() or "CPU")[:100] if queue == TRAINING_QUEUE else ""
    Worker.objects.update_or_create(name=name, defaults=state | {"device": device})


def send(job: Job) -> None:
    """Tell the workers to look at a job."""
    from annotator.jobs.celery import app

    try:
        app.send_task("look_at", args=[job.pk], queue=KINDS[job.kind].queue)
    except Exception:  # each broker has errors of its own; the row is safe, and `sweep` sends again
        log.warning("The broker did not take job %s", job.pk)


def create(
    *,
    project: Project,
    kind: str,
    creator: User | None = None,
    admins_only: bool = False,
    lane: int = 0,
    **params: Any,
) -> Job:
    """Make a job that no worker has been told about yet."""
    return Job.objects.create(
        project=project,
        kind=kind,
        creator=creator,
        admins_only=admins_only,
        lane=lane,
        params=params,
        heartbeat=timezone.now(),
    )


def enqueue(job: Job) -> Job:
    """Tell the workers about a job once the transaction commits."""
    transaction.on_commit(partial(send, job))
    return job


@transaction.atomic
def start(
    *, project: Project, kind: str, creator: User | None = None, alone: bool = False, **details: Any
) -> Job:
    """Make a job and tell the workers. With `alone`, refuse while another of its kind is queued or running."""
    if alone:
        project.lock()
        if project.jobs.filter(kind=kind, state__in=Job.OPEN).exists():
            raise AlreadyRunning(
                KINDS[kind].busy_code, _("This is already under way. Wait for it, or cancel it.")
            )
    return enqueue(create(project=project, kind=kind, creator=creator, **details))


def cancel(job: Job) -> None:
    """Cancel a job that has not ended. Its worker finds that it no longer holds the job, and can publish nothing."""
    Job.objects.filter(pk=job.pk, state__in=Job.OPEN).update(
        state=Job.State.CANCELLED, finished=timezone.now()
    )
    job.refresh_from_db()


def announce(job: Job, state: str) -> None:
    """Put a job's end in the audit log, if its kind is announced."""
    if KINDS[job.kind].announced:
        audit.record(job.project, None, "job.finished", job=job.pk, kind=job.kind, state=state)


@transaction.atomic
def fail(job: Job, row: QuerySet[Job], error: Refused) -> None:
    """End a job with an error. `row` finds the job only while it is as the caller saw it, so that it ends once."""
    if row.update(state=Job.State.FAILED, error=error.to_json(), finished=timezone.now()):
        announce(job, Job.State.FAILED)


def requeue(jobs: QuerySet[Job], **changes: Any) -> None:
    """Put jobs back in the queue, so that the next sweep sends them."""
    jobs.update(state=Job.State.QUEUED, heartbeat=timezone.now() - STALE, progress=0, stage="", **changes)


def sweep() -> None:
    """Queue again the jobs whose worker died, and send again the messages that may be lost."""
    now = timezone.now()
    silent = Job.objects.filter(state=Job.State.RUNNING, heartbeat__lt=now - STALE)
    if silent.exists():
        message = _("Its worker stopped %(count)s times. Check the worker's log and its memory.")
        for job in silent.filter(attempt__gte=MAX_ATTEMPTS):
            fail(job, silent.filter(pk=job.pk), Refused("worker_lost", message, count=MAX_ATTEMPTS))
        requeue(silent)
    for job in Job.objects.filter(state=Job.State.QUEUED, heartbeat__lte=timezone.now() - STALE):
        if Job.objects.filter(pk=job.pk, state=Job.State.QUEUED).update(heartbeat=now):
            send(job)
