"""Starting the site's processes, and stopping them together."""

import ctypes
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

THREADS = {DEFAULT_QUEUE: 4, TRAINING_QUEUE: 1}
GRACE_SECONDS = 15
START_SECONDS = 30  # a process that fails sooner after the start is set up wrongly
_PR_SET_PDEATHSIG = 1

log = logging.getLogger(__name__)


def worker_command(queue: str) -> list[str]:
    # Threads, not forks: torch can hang after a fork, and training is a subprocess anyway.
    return [
        *(sys.executable, "-m", "celery", "--quiet", "--app", "annotator.site.celery", "worker"),
        *(
            "--queues",
            queue,
            "--hostname",
            f"{queue}@%h",
            "--pool",
            "threads",
            "--concurrency",
            str(THREADS[queue]),
        ),
        *("--without-gossip", "--without-mingle", "--without-heartbeat"),
    ]


def web_command(address: str, processes: int) -> list[str]:
    return [
        *(sys.executable, "-m", "gunicorn", "annotator.site.wsgi", "--bind", address, "--preload"),
        *("--workers", str(processes), "--threads", "4", "--graceful-timeout", "5"),
        *("--log-level", "warning", "--no-control-socket"),
    ]


def _stop_with_parent() -> None:
    """Or a killed `serve` would leave its children holding the port."""
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGTERM)


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    return subprocess.Popen(command, preexec_fn=_stop_with_parent)


def supervise(
    commands: Sequence[list[str]], *, every: float = 5, meanwhile: Callable[[], None] = lambda: None
) -> None:
    """Run until told to stop. A process that dies is started again, unless it never got going."""
    stop = threading.Event()

    def on_signal(number: int, frame: FrameType | None) -> None:
        stop.set()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    children, settled = list(map(_start, commands[:1])), time.monotonic() + START_SECONDS
    try:
        if commands[1:] and not stop.wait(
            1
        ):  # people wait for the first, and the others would slow its start
            children += map(_start, commands[1:])
        while not stop.wait(every):
            for index, child in enumerate(children):
                if (status := child.poll()) is not None and status > 0 and time.monotonic() < settled:
                    raise CommandError(f"{commands[index][2]} stopped with status {status}; see above.")
                if status is not None:
                    log.warning("%s stopped with status %s, and is started again", commands[index][2], status)
                    children[index] = _start(commands[index])
            meanwhile()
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
