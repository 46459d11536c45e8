"""What training reports as it goes. No torch here."""

from collections.abc import Callable
from typing import TypedDict


class CurvePoint(TypedDict, total=False):
    step: int
    loss: float
    f1: float | None  # on dev
    outside: float | None  # the share of characters that the model tags O


class TrainingEvent(CurvePoint):
    """Comes often with the stage and its progress, and now and then with a point of the curve too."""

    stage: str
    progress: float


Report = Callable[[TrainingEvent], None]


def ignore(event: TrainingEvent) -> None:
    """Report to nobody."""
