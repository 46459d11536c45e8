"""Batches, their verdicts and their corrections, as they are stored and as the API gives them."""

from collections.abc import Sequence
from datetime import date
from typing import Literal, NotRequired, TypedDict

from annotator.corpus.outputs import DocumentText
from extraction.shapes import EntityJson, OpinionJson

Interval = Sequence[float] | None  # low and high, at 95%
PilotConclusion = Literal["passed", "align", "ambiguous", "too_small", "empty"]


class Agreed(TypedDict):
    f1: float | None
    matched: int
    entities: list[int]  # that each of the two opinions marked
    documents: int
    interval: NotRequired[Interval]


class Agreement(Agreed):
    """On entities. In a project that has categories, those are counted apart."""

    categories: NotRequired[Agreed]


class CheckCounts(TypedDict):
    checked: int
    entities: int
    errors: int
    relations: int
    relation_errors: int
    categories: NotRequired[int]  # only where any was judged
    category_errors: NotRequired[int]
    guideline_faults: int
    appeals_upheld: int
    kinds: dict[str, int]
    rate: float | None
    interval: Interval


class AuthorCounts(CheckCounts):
    author: str


class LabelErrors(TypedDict):
    label: str
    marks: int
    errors: int


class SpotCheck(CheckCounts):
    # In a machine batch: the highest of the 95% upper bounds for entities, relations and categories.
    upper_bound: NotRequired[float | None]
    labels: NotRequired[list[LabelErrors]]
    sample: int
    authors: list[AuthorCounts]


class RoundCounts(TypedDict):
    agreement: Agreement
    spot_check: SpotCheck
    excluded: int
    held: int


class VerdictJson(RoundCounts):
    round: int
    failed: list[str]


class TaskCounts(TypedDict):
    done: int
    total: int


class Override(TypedDict):
    by: str
    reason: str


class BatchJson(RoundCounts):
    id: int
    number: int
    kind: str
    state: str
    size: int
    round: int
    due: date | None
    where: dict[str, str]
    tasks: TaskCounts
    verdicts: list[VerdictJson]
    override: Override | None


class NewBatches(BatchJson):
    also: list[BatchJson]


class BatchInFull(BatchJson):
    needs: list[str]
    self_adjudicated: int


class SubmittedWork(OpinionJson):
    document: DocumentText


class PassChance(TypedDict):
    error_rate: float
    passes: float
    # Under double sampling: the same chance, and the mean number of documents that are checked.
    double_passes: float
    double_checks: float


class Odds(TypedDict):
    size: int
    sample: int
    entities_a_document: float
    chances: list[PassChance]


class PilotRound(Agreement):
    batch: int
    number: int
    conclusion: PilotConclusion
    stable: bool


class PilotSummary(TypedDict):
    state: Literal["passed", "waived", "none"]
    f1: float | None
    reason: str


class PilotStatus(PilotSummary):
    waived_by: str
    rounds: list[PilotRound]


class Excerpt(TypedDict):
    offset: int  # where it starts in its document
    text: str


class CorrectionJson(TypedDict):
    id: int
    kind: str
    reason: str
    comment: str
    guideline_fault: bool
    appeal: str
    appeal_text: str
    ruling: str
    batch: int | None
    document: DocumentText  # with no text if that has over 2,000 characters
    excerpts: list[Excerpt]  # around `before` and `after`
    author: str | None
    before: EntityJson | None
    after: EntityJson | None
    category_before: NotRequired[str | None]
    category_after: NotRequired[str | None]
