"""Machine batches' plans and results, as the API gives them."""

from typing import Any, NotRequired, TypedDict

from annotator.web.rest import Error


class Offer(TypedDict):
    max_error: float
    documents: int  # 0: nothing is likely to pass at this bar
    sample: int  # the checks that it takes on average to pass
    largest_sample: int
    chance: float | None  # of passing
    hours_saved: float | None  # at the team's own pace, once it has one


class Offers(TypedDict):
    labeller: str
    pool: int
    compared: int  # documents on which the labeller's answers were compared with people's
    errors: int
    marks: int
    still_learning: bool  # so few documents are labelled that rounds are likely to save more
    offers: list[Offer]


class MachineBatchMade(TypedDict):
    batch: int | None
    documents: int
    sample: NotRequired[int]  # at the first look
    largest_sample: NotRequired[int]
    put_off: NotRequired[
        bool
    ]  # in rounds: a batch was likely, but the model is to learn from the hardest first
    refused: NotRequired[dict[str, Any]]


class ShardDone(TypedDict):
    pass


class RoundsJson(TypedDict):
    running: bool
    max_error: float | None
    size: int | None
    problem: Error | None
