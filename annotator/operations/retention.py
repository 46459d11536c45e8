"""Removing what has served. Annotations, model versions and snapshots are never pruned."""

import shutil
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from datetime import timedelta
from pathlib import Path

from django.apps import apps
from django.conf import settings
from django.contrib.sessions.backends.db import SessionStore
from django.core.files.storage import default_storage
from django.utils import timezone

from annotator.jobs.models import Job, Worker
from annotator.learning.models import LlmRequest
from annotator.learning.training.retrain import clear_workrooms
from annotator.operations.backups.stored_files import PASSING, entry_of, named_entries, stored_files
from annotator.projects.models import Project

DAY = timedelta(days=1)
# Under the data folder, and how long each is kept after its last use.
_LOCAL = {"cache/uploads/*": DAY, "cache/*/*": 7 * DAY, "cache/.part-*": DAY, "training-*": DAY}


def hourly(step: Callable[[], None]) -> Callable[[], None]:
    """Make a step of the tick that runs once an hour."""
    due = 0.0

    def when_due() -> None:
        nonlocal due
        if time.monotonic() >= due:
            due = time.monotonic() + 3600
            step()

    when_due.__qualname__ = step.__qualname__
    return when_due


def prune_here() -> None:
    """Prune this machine's data folder: checkpoints of ended retrains, copies of stored files, and used messages."""
    clear_workrooms()
    for pattern, kept in _LOCAL.items():
        for path in Path(settings.HOME).glob(pattern):
            with suppress(FileNotFoundError):
                if path.stat().st_mtime < time.time() - kept.total_seconds():
                    shutil.rmtree(path) if path.is_dir() else path.unlink()
    if (broker := settings.HOME / "broker.sqlite3").exists():
        # It may be busy, or have no table yet.
        with suppress(sqlite3.OperationalError), closing(sqlite3.connect(broker)) as database, database:
            database.execute("DELETE FROM kombu_message WHERE NOT visible")


def prune_files() -> None:
    """Delete stray stored files.

    Those that no row names: a crash or a refusal came between storing one and saving its row.
    """
    names, named = list(stored_files()), named_entries(apps.get_models())
    # With another database behind the same files, as during a move to PostgreSQL, all would look unnamed.
    first = Project.objects.order_by("created").values_list("created", flat=True).first()
    ours = any(entry_of(name) in named for name in names if not name.startswith(PASSING))
    named |= {job.params.get("file") for job in Job.objects.filter(state__in=Job.OPEN)}
    for name in names:
        passing = name.startswith(PASSING)
        if entry_of(name) not in named and (passing or (ours and name.startswith(("models/", "snapshots/")))):
            with suppress(FileNotFoundError):
                if first and first < default_storage.get_modified_time(name) < timezone.now() - 2 * DAY:
                    default_storage.delete(name)


def prune_rows() -> None:
    """Delete the rows that are kept only for a time."""
    SessionStore.clear_expired()
    Worker.objects.filter(seen__lt=timezone.now() - DAY).delete()
    LlmRequest.objects.filter(created__lt=timezone.now() - 90 * DAY).delete()
