"""The tick looks at the state and starts what is due, so a lost message or a crash costs only time."""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from django.conf import settings
from django.db import DatabaseError, close_old_connections

from annotator.jobs.models import Worker
from annotator.jobs.registry import PERIODIC, TICK
from annotator.jobs.services import sign_of_life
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


def run_with_tick(commands: Sequence[list[str]]) -> None:
    """Supervise these processes, and tick meanwhile."""
    try:
        supervise(commands, every=SECONDS, meanwhile=tick)
    finally:
        with suppress(DatabaseError):  # its sign of life then simply goes stale
            Worker.objects.filter(name=TICK).delete()


def run_without_tick(commands: Sequence[list[str]]) -> None:
    """Supervise these processes where another machine ticks. Each machine still has its own data folder to prune."""
    supervise(commands, every=SECONDS, meanwhile=partial(safely, hourly(prune_here)))
