"""The kinds of job, and the tick's steps. An app declares its own in its `handlers` module."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from django.utils.functional import Promise

from annotator.projects.models import Permission

if TYPE_CHECKING:
    from annotator.jobs.runner import JobRun

DEFAULT_QUEUE = "default"
TRAINING_QUEUE = "training"
TICK = "tick"  # no queue, but it gives signs of life as a worker does


@dataclass(frozen=True)
class JobKind:
    title: Promise | str
    run: Callable[[JobRun], None]  # ends by `run.finish`; may be started again after a crash
    result: Any  # the TypedDict of what it leaves
    stages: Mapping[str, Promise | str]  # the words for what it passes to `run.progress`
    result_template: str
    permission: Permission = "lead"  # to cancel it
    queue: str = DEFAULT_QUEUE
    busy_code: str = "already_running"  # of the refusal to start a second one
    announced: bool = True  # whether its end goes to the audit log, and so to webhooks


KINDS: dict[str, JobKind] = {}
# What the tick calls every few seconds. Each looks at the state, and must be quick when nothing is due.
PERIODIC: list[Callable[[], None]] = []
