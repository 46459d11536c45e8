"""Running a job: the claim, the heartbeat, and the one transaction that ends it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.conf import settings
from django.db import Error, IntegrityError, OperationalError, connection, transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.jobs.models import Job
from annotator.jobs.registry import KINDS
from annotator.jobs.services import MAX_ATTEMPTS, announce, cancel, fail, requeue, send, sweep
from annotator.web.errors import outage
from annotator.web.transactions import write_beside
from extraction.errors import Refused
from extraction.models.training.events import CurvePoint

HEARTBEAT_SECONDS = settings.STALE_SECONDS / 6
PROGRESS_SECONDS = 0.5

log = logging.getLogger(__name__)
shutting_down = threading.Event()


class Interrupted(Exception):
    """The job was cancelled or given to another worker, or this worker is stopping."""


class Crashed(Refused):
    """Something was killed under the job. Another attempt may do better."""


@contextmanager
def beating(beat: Callable[[], object]) -> Iterator[None]:
    """Call `beat` from a thread of its own, every few seconds, until the block ends."""
    stop = threading.Event()

    def loop() -> None:
        while not stop.wait(HEARTBEAT_SECONDS):
            try:
                beat()
            except Error:
                log.warning("A heartbeat did not reach the database")
            finally:
                connection.close()

    threading.Thread(target=loop, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


class JobRun:
    """One attempt at a job, as its handler sees it."""

    def __init__(self, job: Job, watcher: Callable[[str, float], None] | None = None) -> None:
        self.job, self.project, self.params = job, job.project, job.params
        self._watcher, self._written = watcher, 0.0

    @property
    def claimed(self) -> QuerySet[Job]:
        return Job.objects.filter(pk=self.job.pk, state=Job.State.RUNNING, attempt=self.job.attempt)

    def _write(self, **changes: Any) -> None:
        if not write_beside(lambda: self.claimed.update(heartbeat=timezone.now(), **changes)):
            raise Interrupted

    def progress(self, stage: str, share: float) -> None:
        """Call it often: it is also where a handler is stopped."""
        if shutting_down.is_set():
            raise Interrupted
        if stage != self.job.stage or time.monotonic() - self._written > PROGRESS_SECONDS:
            self.job.stage, self.job.progress, self._written = stage, share, time.monotonic()
            try:
                self._write(stage=stage, progress=share)
            except OperationalError:
                if connection.in_atomic_block:
                    raise
                connection.close_if_unusable_or_obsolete()  # a restart of the database need not end a retrain
            if self._watcher:
                self._watcher(stage, share)

    def plot(self, point: CurvePoint) -> None:
        """Add a point to the job's curve.

        A point replaces any from the same step on, which an earlier attempt may have left.
        """
        self.job.curve = [*(old for old in self.job.curve if old["step"] < point["step"]), point]
        self._write(curve=self.job.curve)

    @contextmanager
    def finish(self) -> Iterator[dict[str, Any]]:
        """Publish the work inside this block and fill in the result: both happen once, or not at all."""
        result: dict[str, Any] = {}
        with transaction.atomic():
            self._write(state=Job.State.DONE, progress=1, stage="", finished=timezone.now())
            yield result
            Job.objects.filter(pk=self.job.pk).update(result=result)
            announce(self.job, Job.State.DONE)

    def fail(self, error: Refused) -> None:
        """End the job with an error."""
        fail(self.job, self.claimed, error)

    def try_again(self, error: Refused) -> None:
        """Queue the job again, or fail it if its attempts are used up."""
        if self.job.attempt < MAX_ATTEMPTS:
            requeue(self.claimed)
        else:
            self.fail(error)


def _claim(job_id: int) -> Job | None:
    queued = Job.objects.filter(pk=job_id, state=Job.State.QUEUED)
    try:
        with transaction.atomic():
            if queued.update(state=Job.State.RUNNING, attempt=F("attempt") + 1, heartbeat=timezone.now()):
                return Job.objects.select_related("project", "creator").get(pk=job_id)
    except IntegrityError:
        pass  # another of its kind is running, and sends for this one when it ends
    return None


def run_job(job_id: int, watcher: Callable[[str, float], None] | None = None) -> None:
    """Claim a job and run it. It does nothing unless the job is queued, so a message may come twice."""
    if not (job := _claim(job_id)):
        return
    run = JobRun(job, watcher)
    log.info("Job %s (%s) began attempt %s", job.pk, job.kind, job.attempt)
    try:
        with beating(lambda: run.claimed.update(heartbeat=timezone.now())):
            KINDS[job.kind].run(run)
        log.info("Job %s (%s) is done", job.pk, job.kind)
    except Interrupted:
        requeue(run.claimed, attempt=F("attempt") - 1)  # a clean stop uses up no attempt
    except Crashed as error:
        run.try_again(error)
    except Refused as error:
        run.fail(error)
    except Exception as error:
        log.exception("Job %s failed", job.pk)
        if passing := outage(error):
            time.sleep(HEARTBEAT_SECONDS)  # or it would use up its attempts at once
            connection.close_if_unusable_or_obsolete()
            run.try_again(passing)  # if this fails too, the heartbeat has stopped, and `sweep` takes over
        else:
            message = _("Something went wrong on the server (%(cause)s). The worker's log has the details.")
            run.fail(Refused("server_error", message, cause=type(error).__name__))
    finally:
        waiting = job.project.jobs.filter(kind=job.kind, state=Job.State.QUEUED).exclude(pk=job.pk)
        if following := waiting.order_by("id").first():
            send(following)


def run_here(job: Job, watcher: Callable[[str, float], None] | None = None) -> dict[str, Any]:
    """Run a job in this process, after any other of its kind, and give its result or raise its error."""
    try:
        while True:
            run_job(job.pk, watcher)
            job.refresh_from_db()
            if not job.is_open:
                break
            time.sleep(1)
            sweep()  # the one ahead may have died, with no server running to notice
    finally:
        cancel(job)  # on Ctrl-C; a job that has ended stays as it is
    if job.state != Job.State.DONE:
        raise Refused.from_json(job.error) if job.error else Refused("cancelled", _("The job was cancelled."))
    return dict(job.result or {})
