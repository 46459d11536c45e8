"""The site's status and its audit log, as the API gives them."""

from datetime import datetime
from typing import Any, TypedDict


class QueueStatus(TypedDict):
    name: str
    workers: int
    running: int
    queued: int
    wait_seconds: int


class WorkerStatus(TypedDict):
    name: str
    queue: str
    seen: datetime
    free_bytes: int
    device: str  # that it trains on; empty if it does not train
    alive: bool


class SiteStatus(TypedDict):
    tick: bool
    queues: list[QueueStatus]
    workers: list[WorkerStatus]
    disk: dict[str, int]
    last_backup: datetime | None  # the latest daily one


class AuditEntryJson(TypedDict):
    id: int
    created: datetime
    action: str
    details: dict[str, Any]
    project: int | None
    actor: str | None
