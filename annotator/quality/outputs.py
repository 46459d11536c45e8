"""The quality reports, as the API gives them."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import NotRequired, TypedDict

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


class PersonAgreement(TypedDict):
    author: str
    with_others: float | None
    against_settled: (
        Agreement | None
    )  # their opinions against the accepted answers; `entities` has theirs first


class AgreementReport(Agreement):
    people: list[PersonAgreement]
    most_opinions: int  # on one document. With more than two, every count is a sum over pairs
    category_labels: NotRequired[list[AgreementRow]]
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
    against_settled: float | None  # F1 of their blind opinions against the accepted answers
    settled_entities: int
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
    categories: NotRequired[int]  # in a project that has any


class LedgerRow(TypedDict):
    username: str
    submitted: Amounts
    accepted: Amounts
    reworked: Amounts
    second_opinions: Amounts
    other_tasks: int  # all that is not labelling or rework, the next two included
    checks: int
    adjudications: int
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
    interval: Interval  # of the entities' strict F1
    category_interval: NotRequired[Interval]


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


class Flow(TypedDict):
    """Documents by how far they have come. Gold and excluded ones are not among them."""

    unlabelled: int
    queued: int
    submitted: int
    accepted: int
    total: int


class DayOutput(TypedDict):
    day: date
    documents: int


class Forecast(TypedDict):
    left: int  # documents that nobody has labelled
    pace: float | None  # documents a day
    days: int  # that the pace is taken over
    finish: date | None
    deadline: date | None
    on_time: bool | None
    needed_pace: int | None  # to meet the deadline


class TrendPoint(TypedDict):
    batch: int  # its number
    round: int
    error_rate: float | None
    max_error_rate: float
    agreement: float | None
    min_agreement: float


class Struggling(TypedDict):
    username: str
    entities: int
    errors: int
    rate: float


class VersionScore(TypedDict):
    number: int
    serving: bool
    f1: float | None  # on dev


class Progress(TypedDict):
    flow: Flow
    by_machine: int  # of the accepted documents
    output: list[DayOutput]
    forecast: Forecast
    trend: list[TrendPoint]
    struggling: list[Struggling]
    models: list[VersionScore]


class OwnProgress(TypedDict):
    documents: int
    today: int
    checked_entities: int
    pass_rate: float | None
