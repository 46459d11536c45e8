"""The state of the whole site. It comes from the database, so every web server tells the same."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.db import connection
from django.db.models import Count, Min
from django.utils import timezone

from annotator.jobs.models import Job, Worker
from annotator.jobs.registry import DEFAULT_QUEUE, KINDS, TICK, TRAINING_QUEUE
from annotator.jobs.selectors import live_workers
from annotator.operations.backups.automatic import last_daily_backup
from annotator.operations.outputs import QueueStatus, SiteStatus

LOW_DISK = 2 * 2**30  # a retrain writes a checkpoint and a model


def queues() -> Iterator[QueueStatus]:
    """Count each queue's workers and jobs."""
    for name in (DEFAULT_QUEUE, TRAINING_QUEUE):
        jobs = Job.objects.filter(kind__in=[kind for kind, about in KINDS.items() if about.queue == name])
        waiting = jobs.filter(state=Job.State.QUEUED).aggregate(count=Count("id"), since=Min("created"))
        yield {
            "name": name,
            "workers": live_workers(name).count(),
            "running": jobs.filter(state=Job.State.RUNNING).count(),
            "queued": waiting["count"],
            "wait_seconds": round((timezone.now() - (waiting["since"] or timezone.now())).total_seconds()),
        }


def _bytes_in(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            total += path.stat().st_size if path.is_file() else 0
    return total


def _database_bytes() -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            "SELECT pg_database_size(current_database())"
            if connection.vendor == "postgresql"
            else "SELECT page_count * page_size FROM pragma_page_count(), pragma_page_size()"
        )
        return int(cursor.fetchone()[0])


def disk() -> dict[str, int]:
    """Measure the disk. In bytes. All but the database's are of this machine's data folder."""
    total, _used, free = shutil.disk_usage(settings.HOME)
    parts = {name: _bytes_in(settings.HOME / name) for name in ("files", "cache", "training", "backups")}
    return {"total": total, "free": free, "database": _database_bytes()} | parts


def site_status() -> SiteStatus:
    """Gather the state of the tick, the queues, the workers and the disk."""
    alive = {worker.name for queue in (DEFAULT_QUEUE, TRAINING_QUEUE) for worker in live_workers(queue)}
    workers = (
        Worker.objects.exclude(queue=TICK)
        .order_by("-seen")
        .values("name", "queue", "seen", "free_bytes", "device")
    )
    return {
        "tick": live_workers(TICK).exists(),
        "queues": list(queues()),
        "workers": [{**worker, "alive": worker["name"] in alive} for worker in workers[:100]],
        "disk": disk(),
        "last_backup": last_daily_backup(),
    }
