"""Keeping the shards of one job in different workers. A worker has several threads, so it could be sent them all."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from annotator.jobs.runner import Interrupted, JobRun

_here: Counter[tuple[int, str]] = Counter()
_lock = threading.Lock()


@contextmanager
def lane_of(run: JobRun, work: str) -> Iterator[None]:
    """Note that this worker has a share of a project's `work`. A shard that meets another share is sent on.

    Lane 0 is the job that made the shards, and always stays.
    """
    key = (run.project.pk, work)
    with _lock:
        if run.job.lane and _here[key]:
            raise Interrupted
        _here[key] += 1
    try:
        yield
    finally:
        with _lock:
            _here[key] -= 1
