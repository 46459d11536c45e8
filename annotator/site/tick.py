"""The tick looks at the state and starts what is due, so a lost message or a crash costs only time."""

import logging

from django.db import close_old_connections

from annotator.jobs.registry import PERIODIC

SECONDS = 5

log = logging.getLogger(__name__)


def tick() -> None:
    for step in PERIODIC:
        try:
            step()
        except Exception:  # one failing step must not stop the others, nor the server
            log.exception("The tick's step %s failed", step.__qualname__)
            close_old_connections()
