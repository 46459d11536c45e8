"""The quality reports, as the API gives them."""

from collections.abc import Sequence
from datetime import datetime
from typing import NotRequired

from typing_extensions import TypedDict

from annotator.corpus.outputs import DocumentText, HeldCounts
from annotator.workflow.outputs import Agreement, Interval, Override, PilotSummary
from extraction.quality.scores import Scores
from extraction.shapes import OpinionJson


class AgreementRow(Agreement, total=False):
    """One row of a breakdown. It has the one of these that its table is by."""

    authors: list[str]
    label: str
    length: str
    batch: str
    week: str
    value: str


class Confusion(TypedDict):
    labels: list[str]
    count: int


class DisputedWording(TypedDict):
    wording: str
    count: int


class AgreementReport(Agreement):
    boundary: Agreement
    lenient: Agreement
    relations: Agreement
    kappa: float | None
    pairs: list[AgreementRow]
    labels: list[AgreementRow]
    relation_labels: list[AgreementRow]
    lengths: list[AgreementRow]
    batches: list[AgreementRow]
    weeks: list[AgreementRow]
    meta: list[AgreementRow]
    meta_keys: list[str]
    kinds: dict[str, int]
    confusion: list[Confusion]
    wordings: list[DisputedWording]


class DocumentOpinions(TypedDict):
    document: DocumentText
    opinions: list[OpinionJson]


class KnownAnswers(TypedDict):
    documents: int
    f1: float | None


class PersonReport(TypedDict):
    username: str
    role: str | None
    documents: int
    documents_an_hour: float | None
    characters_an_hour: float | None
    checked_entities: int
    pass_rate: float | None
    agreement: float | None
    suggested: int
    untouched: float | None
    rubber_stamping: bool
    known_answers: KnownAnswers
    qualification: str | None


class QualificationState(TypedDict):
    state: str


class Amounts(TypedDict):
    documents: int
    characters: int
    entities: int


class LedgerRow(TypedDict):
    username: str
    submitted: Amounts
    accepted: Amounts
    reworked: Amounts
    second_opinions: Amounts
    other_tasks: int
    hours: float


class Share(TypedDict):
    count: int
    share: float | None
    label: NotRequired[str]
    rare: NotRequired[bool]
    length: NotRequired[str]


class EmptyShare(TypedDict):
    share: float | None
    advised: Sequence[float]
    verdict: str | None


class HealthReport(TypedDict):
    documents: int
    entities: int
    labels: list[Share]
    lengths: list[Share]
    empty: EmptyShare


class GoldCounts(HeldCounts):
    documents: int
    sealed: int
    uses: int


class GoldStatus(GoldCounts):
    labelled: int
    ready_to_seal: bool
    searching: bool


class AgreementSummary(TypedDict):
    f1: float | None
    interval: Interval
    documents: int
    kappa: float | None


class CheckSummary(TypedDict):
    documents: int
    entities: int
    errors: int
    rate: float | None
    interval: Interval
    guideline_faults: int


class OverriddenBatch(Override):
    number: int


class BatchSummary(TypedDict):
    accepted: int
    returned: int
    overrides: list[OverriddenBatch]


class QualityCard(TypedDict):
    guideline_version: int
    hard_cases: int
    pilot: PilotSummary
    agreement: AgreementSummary
    spot_check: CheckSummary
    batches: BatchSummary
    excluded: int
    gold: GoldCounts


class UnevenWording(TypedDict):
    text: str
    labels: dict[str, int]
    left_out: int
    cut: int


class WordingPlace(TypedDict):
    document: int
    start: int
    how: str
    label: str
    excerpt: str


class FixJson(TypedDict):
    id: int
    wording: str
    label: str
    undone: bool
    documents: int


class FixUndone(TypedDict):
    restored: int
    changed_since: int


class GoldScores(Scores):
    interval: Interval


class FinalAcceptanceJson(TypedDict):
    id: int
    version: int
    target: float
    use: int
    passed: bool | None
    scores: GoldScores | None
    created: datetime
    uploaded: bool
    by: str
    job: int | None


class FinalResult(TypedDict):
    f1: float | None
    target: float
    passed: bool
    use: int


class ReviewTasksMade(TypedDict):
    documents: int
    tasks: int
