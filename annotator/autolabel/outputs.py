"""Machine batches' plans and results, as the API gives them."""

from typing import Any, NotRequired

from typing_extensions import TypedDict

from annotator.web.rest import Error


class Offer(TypedDict):
    max_error: float
    documents: int  # 0: nothing is likely to pass at this bar
    sample: int
    chance: float | None  # of passing
    hours_saved: float | None  # at the team's own pace, once it has one


class Offers(TypedDict):
    labeller: str
    pool: int
    compared: int  # documents on which the labeller's answers were compared with people's
    errors: int
    marks: int
    offers: list[Offer]


class MachineBatchMade(TypedDict):
    batch: int | None
    documents: int
    sample: NotRequired[int]
    refused: NotRequired[dict[str, Any]]


class ShardDone(TypedDict):
    pass


class RoundsJson(TypedDict):
    running: bool
    max_error: float | None
    size: int | None
    problem: Error | None
