"""Models and the loop around them, as the API gives them; and the results of their jobs."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

from annotator.web.rest import Error
from extraction.models.card import CategoryGroup
from extraction.quality.scores import Scores, TallyFigures
from extraction.shapes import AnswerJson, RecordJson


class VersionJson(TypedDict):
    """A version, with its model card."""

    number: int
    serving: bool
    snapshot: int | None
    created: datetime
    labels: list[str]
    recipe: dict[str, Any]  # docs/recipes.md has its options
    reasons: list[str]
    relations: dict[str, list[list[str]]]
    pairing: dict[str, Any]
    definitions: dict[str, str]
    temperature: float
    calibrated: bool
    decision: dict[str, Any]
    scores: dict[str, TallyFigures | dict[str, TallyFigures]]
    counts: dict[str, int]
    recipe_name: str  # a preset's or a saved recipe's; empty if it had none
    # A version from 0.1.0 has none of these.
    attributes: NotRequired[dict[str, dict[str, list[str]]]]
    categories: NotRequired[list[CategoryGroup]]
    attribute_temperature: NotRequired[float]
    category_temperature: NotRequired[float]
    relation_calibration: NotRequired[list[float]]
    device: NotRequired[str]  # that it was trained on


class MetaScore(TallyFigures):
    field: str
    value: str
    documents: int


class DevReport(Scores):
    rules: dict[str, TallyFigures | dict[str, TallyFigures]]
    meta: list[MetaScore]
    reliability: list[dict[str, float]]
    calibration_error: float | None


class VersionInFull(VersionJson):
    report: DevReport


class DevError(TypedDict):
    kind: str
    document: int
    right: RecordJson
    predicted: RecordJson


class SavedRecipeJson(TypedDict):
    name: str
    options: str | dict[str, Any]
    chosen: bool


class RecipeChoice(SavedRecipeJson):
    title: str
    saved: bool
    minutes: int
    minutes_afresh: int  # if it cannot go on from the serving version after all


class Predicted(TypedDict):
    results: list[AnswerJson]
    model: int | None
    calibrated: bool
    llm_error: NotRequired[Error]


class QuickFitJson(TypedDict):
    documents: int
    f1: float | None
    rival_f1: float | None
    calibrated: bool
    created: datetime
    error: Error | None
    no_encoder: Error | None


class LiveScore(TallyFigures):
    model: int
    documents: int


class LearningStatus(TypedDict):
    suggestions: Literal["rules", "quick", "model"]
    quick: QuickFitJson | None
    live: list[LiveScore]
    effort: list[dict[str, float | None]]
    alerts: list[dict[str, str]]
    readings: list[dict[str, float | str | None]]


class DevRenewed(TypedDict):
    added: int


class QuestionVerdict(TypedDict):
    checked: int
    errors: int
    passed: bool


class QuestionSetJson(TypedDict):
    id: int
    state: str
    size: int
    open: int
    verdicts: list[QuestionVerdict]


class AimJson(TypedDict):
    aim: str
    precision: float | None
    threshold: NotRequired[float]
    promised: NotRequired[bool]
    dev: NotRequired[TallyFigures]


class CardCounts(TypedDict, total=False):
    documents: int
    dev_documents: int
    pool_documents: int
    llm_documents: int  # of `documents`: those with only the language model's labels
    joint_documents: int
    since_fresh: int  # `documents`, as of the last version that did not go on from another
    pseudo_labelled: int
    answers: int
    entities: int
    entities_left_out: int
    near_dev: int


class VersionAdded(CardCounts):
    model: int
    f1: float | None
    calibrated: bool
    promoted: bool
    rival: int | None
    rival_f1: float | None
    seconds: NotRequired[int]  # these two after a retrain
    work: NotRequired[float]
    unknown_labels: NotRequired[list[str]]  # after an upload


class DocumentsScored(TypedDict):
    scored: int


class FeedbackResult(DocumentsScored):
    batch: int | None
    already_open: bool
    doubtful: NotRequired[int]
    random: NotRequired[int]
    refused: NotRequired[dict[str, Any]]  # why no batch could be made


class QuestionsMade(TypedDict):
    questions: int
    batch: NotRequired[int | None]


class BackfillMade(TypedDict):
    scanned: int
    llm_error: NotRequired[dict[str, Any]]  # why it went on without the language model
    tasks: int
    batch: NotRequired[int | None]


class LearningCurve(TypedDict):
    points: list[dict[str, float]]
    next: int
    dev: int
    gain: float | None
    range: NotRequired[list[float] | None]  # that holds the gain in 9 of 10 resamples of dev
    dev_too_small: NotRequired[bool]  # for a range


class MethodScores(TypedDict):
    rows: list[dict[str, str | float | None]]
