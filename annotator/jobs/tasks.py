"""The Celery side: one task, and a worker's sign of life."""

import os
from contextlib import ExitStack, suppress
from typing import Any

from celery import shared_task, signals
from django.db import DatabaseError
from kombu.transport import sqlalchemy

from annotator.jobs.models import Worker
from annotator.jobs.runner import beating, run_job, shutting_down
from annotator.jobs.services import sign_of_life

_alive = ExitStack()
# A second by default. As a transport option it would be passed on to SQLAlchemy, which refuses it.
sqlalchemy.Transport.polling_interval = 0.2


@shared_task(name="look_at")
def look_at(job_id: int) -> None:
    """Run a job if it is still queued."""
    run_job(job_id)


@signals.worker_ready.connect
def _announce(sender: Any, **details: Any) -> None:
    name = f"{sender.hostname}:{os.getpid()}"

    def beat() -> None:
        sign_of_life(name, name.partition("@")[0])

    _alive.callback(Worker.objects.filter(name=name).delete)
    _alive.enter_context(beating(beat))
    beat()


@signals.worker_shutting_down.connect
def _interrupt(**details: Any) -> None:
    shutting_down.set()


@signals.worker_shutdown.connect
def _leave(**details: Any) -> None:
    with suppress(DatabaseError):  # its row then simply goes stale
        _alive.close()
