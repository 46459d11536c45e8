"""The tick looks at the state and starts what is due, so a lost message or a crash costs only time."""

import logging

from django.db import close_old_connections

from annotator.exchange.importing import clear_abandoned_imports
from annotator.jobs.services import sweep
from annotator.learning.suggesting import suggest_where_due
from annotator.workflow.transitions import advance_idle_batches

SECONDS = 5
STEPS = [sweep, advance_idle_batches, clear_abandoned_imports, suggest_where_due]

log = logging.getLogger(__name__)


def tick() -> None:
    for step in STEPS:
        try:
            step()
        except Exception:  # one failing step must not stop the others, nor the server
            log.exception("The tick's step %s failed", step.__name__)
            close_old_connections()
