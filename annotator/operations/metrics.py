"""The site's status in Prometheus's format. No label holds anything that a user wrote."""

from typing import Literal

from django.db.models import Count

from annotator.corpus.models import Annotation
from annotator.jobs.models import Job
from annotator.operations.status import site_status
from annotator.workflow.models import Task

_OF_QUEUES: dict[Literal["workers", "running", "queued", "wait_seconds"], str] = {
    "workers": "Workers that are alive",
    "running": "Jobs that are running",
    "queued": "Jobs that wait",
    "wait_seconds": "The age of the oldest job that waits",
}


def exposition() -> bytes:
    """Write the site's metrics in Prometheus' text format."""
    from prometheus_client import CollectorRegistry, Gauge, generate_latest

    registry, status = CollectorRegistry(), site_status()

    def gauge(name: str, about: str, *labels: str) -> Gauge:
        return Gauge(f"quandian_{name}", about, labels, registry=registry)

    gauge("tick_up", "Whether the tick is running").set(status["tick"])
    for name, about in _OF_QUEUES.items():
        by_queue = gauge(f"queue_{name}", about, "queue")
        for queue in status["queues"]:
            by_queue.labels(queue["name"]).set(queue[name])
    disk = gauge("disk_bytes", "The database, and this web server's data folder", "part")
    for part, size in status["disk"].items():
        disk.labels(part).set(size)
    free = gauge("worker_free_bytes", "Free space in a worker's data folder", "worker")
    for worker in status["workers"]:
        if worker["alive"]:
            free.labels(worker["name"]).set(worker["free_bytes"])
    jobs = gauge("jobs", "Jobs on record", "kind", "state")
    for kind, state, count in Job.objects.values_list("kind", "state").annotate(Count("id")):
        jobs.labels(kind, state).set(count)
    gauge("open_tasks", "Tasks that wait for a person").set(
        Task.objects.filter(state=Task.State.OPEN).count()
    )
    gauge("annotations", "Revisions that people have submitted").set(
        Annotation.objects.filter(author__isnull=False).count()
    )
    return generate_latest(registry)
