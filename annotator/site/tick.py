"""The tick looks at the state and starts what is due, so a lost message or a crash costs only time."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from threading import Thread

from django.conf import settings
from django.db import DatabaseError, close_old_connections, connection

from annotator.jobs.models import Worker
from annotator.jobs.registry import PERIODIC, TICK
from annotator.jobs.services import sign_of_life
from annotator.operations.backups.automatic import back_up_if_due
from annotator.operations.retention import hourly, prune_here
from annotator.site.processes import supervise
from annotator.web.locks import only_one

SECONDS = min(5, settings.STALE_SECONDS / 6)

log = logging.getLogger(__name__)


def safely(step: Callable[[], None]) -> None:
    """Run a step, and log its failure instead of raising it."""
    try:
        step()
    except Exception:  # one failing step must not stop the others, nor the server
        log.exception("The tick's step %s failed", step.__qualname__)
        close_old_connections()


def _every_step() -> None:
    with only_one("tick", wait=False) as ours:  # several servers may each have a tick
        if ours:
            safely(lambda: sign_of_life(TICK, TICK))
            for step in PERIODIC:
                safely(step)


def tick() -> None:
    """Run every periodic step once."""
    close_old_connections()
    safely(_every_step)


def _start_backup() -> None:
    """Make the daily backup in a thread, since in a large site it takes longer than the tick may pause."""

    def back_up() -> None:
        safely(back_up_if_due)
        connection.close()

    Thread(target=back_up, daemon=True).start()


def run_with_tick(commands: Sequence[list[str]]) -> None:
    """Supervise these processes. Meanwhile tick, and see to the daily backup."""
    start_backup = hourly(_start_backup)

    def meanwhile() -> None:
        tick()
        start_backup()

    try:
        supervise(commands, every=SECONDS, meanwhile=meanwhile)
    finally:
        with suppress(DatabaseError):  # its sign of life then simply goes stale
            Worker.objects.filter(name=TICK).delete()


def run_without_tick(commands: Sequence[list[str]]) -> None:
    """Supervise these processes where another machine ticks. Each machine still has its own data folder to prune."""
    supervise(commands, every=SECONDS, meanwhile=partial(safely, hourly(prune_here)))
