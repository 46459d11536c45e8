"""A job, as the API gives it."""

from typing import Any, Literal, TypedDict

from annotator.web.rest import Error
from extraction.models.training.events import CurvePoint


class JobJson(TypedDict):
    id: int
    project: int
    kind: str
    state: Literal["queued", "running", "done", "failed", "cancelled"]
    stage: str
    progress: float
    curve: list[CurvePoint]
    result: Any  # its kind's type; see `describe_results`
    error: Error | None
    no_worker: bool


class NoResult(TypedDict):
    pass
