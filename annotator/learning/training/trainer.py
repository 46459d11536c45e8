"""`python -m extraction` as a subprocess: it can be killed, and it gives its memory back."""

import json
import os
import queue
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Generator, Sequence
from typing import IO

from django.utils.translation import gettext_noop as _

from annotator.jobs.runner import Crashed
from extraction.errors import Refused
from extraction.models.training.events import CurvePoint

_ERROR_NAME = re.compile(r"^[\w.]*(?:Error|Exception)\b", re.MULTILINE)
LOW_PRIORITY = 10  # people who are labelling come first


class PrintedEvent(CurvePoint, total=False):
    """A line of `--events`: a `TrainingEvent`, or a comparison's progress or one of its rows."""

    stage: str
    progress: float
    row: dict[str, str | float | None]


def _forward(stream: IO[bytes], lines: queue.Queue[bytes]) -> None:
    for line in stream:
        lines.put(line)
    lines.put(b"")


def events_of(name: str, arguments: Sequence[str]) -> Generator[PrintedEvent]:
    """Yield the trainer's events, and an empty one in each silent second. Closing the iterator kills it."""
    command = [sys.executable, "-P", "-m", "extraction", name, *arguments, "--events"]
    with (
        tempfile.TemporaryFile() as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, process_group=0) as trainer,
    ):
        try:
            os.setpriority(os.PRIO_PROCESS, trainer.pid, max(LOW_PRIORITY, os.nice(0)))
            lines: queue.Queue[bytes] = queue.Queue()
            threading.Thread(target=_forward, args=(trainer.stdout, lines), daemon=True).start()
            while True:
                try:
                    line = lines.get(timeout=1)
                except queue.Empty:
                    line = b"{}"
                if not line:
                    break
                event = json.loads(line)
                if "error" in event:
                    raise Refused.from_json(event["error"])
                yield event
            if status := trainer.wait():
                log.seek(0)
                # Only the kind of error: its message may quote a document.
                last = "".join(_ERROR_NAME.findall(log.read().decode(errors="replace"))[-1:])
                message = _(
                    "Training stopped with status %(status)s; -9 often means too little memory. %(last)s"
                )
                raise (Crashed if status < 0 else Refused)("trainer_died", message, status=status, last=last)
        finally:
            trainer.kill()
