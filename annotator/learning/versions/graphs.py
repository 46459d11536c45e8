"""Finding the graphs by which a version runs without torch, and making them for a version that has none."""

import fcntl
import os
import tempfile
from pathlib import Path, PurePosixPath

from django.conf import settings

from annotator.learning.training.trainer import events_of
from annotator.web.files import local_path
from extraction.models.serving.files import runs_without_torch


def graph_folder(stored: str) -> Path:
    """Give a folder that runs a stored model without torch, or refuse if its encoder cannot be exported.

    Stored folders never change, so for one from 0.1.0 a subprocess makes the graphs in this machine's cache.
    """
    if runs_without_torch(folder := local_path(stored)):
        return folder
    cached = Path(settings.HOME, "cache", "graphs", PurePosixPath(stored).name)
    cached.parent.mkdir(parents=True, exist_ok=True)
    with cached.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # the other processes wait for this one's result
        if not cached.exists():
            with tempfile.TemporaryDirectory(dir=settings.HOME / "cache", prefix=".part-") as scratch:
                list(events_of("export", [str(folder), f"--out={scratch}/model"]))
                Path(scratch, "model").rename(cached)
    os.utime(cached)  # the cache is pruned by last use
    return cached
