"""Starting the site's processes, and stopping them together."""

import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from types import FrameType

from django.core.management import CommandError

from annotator.jobs.registry import DEFAULT_QUEUE, TRAINING_QUEUE
from annotator.site.child import GRACE_SECONDS

THREADS = {DEFAULT_QUEUE: 4, TRAINING_QUEUE: 1}
START_SECONDS = 30  # a process that fails sooner after the start is set up wrongly
HEAD_START_SECONDS = 1  # for the first process: people wait for it, and the others would slow it

log = logging.getLogger(__name__)


def worker_command(queue: str) -> list[str]:
    """Give the command line of a queue's worker."""
    # Threads, not forks: torch can hang after a fork, and training is a subprocess anyway.
    return [
        *("celery", "--quiet", "--app", "annotator.jobs.celery", "worker"),
        *("--queues", queue, "--hostname", f"{queue}@%h"),
        *("--pool", "threads", "--concurrency", str(THREADS[queue])),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def web_command(address: str, processes: int) -> list[str]:
    """Give the command line of the web server."""
    return [
        *("gunicorn", "annotator.site.wsgi", "--bind", address, "--preload"),
        *("--workers", str(processes), "--threads", "4", "--graceful-timeout", "5"),
        *("--log-level", "warning", "--no-control-socket"),
    ]


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    # -P, or a file such as token.py in the current folder would be imported in place of Python's own.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "annotator.site.child", *command], stdin=subprocess.PIPE
    )


def supervise(commands: Sequence[list[str]], *, every: float, meanwhile: Callable[[], None]) -> None:
    """Run these modules until told to stop. One that dies is started again, unless it never got going."""
    stop = threading.Event()

    def on_signal(number: int, frame: FrameType | None) -> None:
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    children, settled = list(map(_start, commands[:1])), time.monotonic() + START_SECONDS
    try:
        if not stop.wait(HEAD_START_SECONDS):
            children += map(_start, commands[1:])
        while not stop.is_set():
            for index, (command, child) in enumerate(zip(commands, children, strict=True)):
                if (status := child.poll()) is None:
                    continue
                if status > 0 and time.monotonic() < settled:
                    raise CommandError(f"{command[0]} stopped with status {status}; see above.")
                log.warning("%s stopped with status %s, and is started again", command[0], status)
                children[index] = _start(command)
            meanwhile()
            stop.wait(every)
    finally:
        _stop(children)


def _stop(children: Sequence[subprocess.Popen[bytes]]) -> None:
    for child in children:
        child.terminate()
    deadline = time.monotonic() + GRACE_SECONDS
    for child in children:
        try:
            child.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            child.kill()
