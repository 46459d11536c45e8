"""Tasks and a person's own work, as the API gives them. The editor's types are generated from these."""

from datetime import datetime
from typing import Any, Literal, NotRequired, TypedDict

from annotator.corpus.outputs import DocumentText
from annotator.workflow.outputs import TaskCounts
from extraction.shapes import AnswerJson, EntityJson


class Stretch(TypedDict):
    start: int
    end: int


class CheckNote(TypedDict, total=False):
    """A checker's words on one correction: of a stretch, or of a `category`. A relation's stretch is its head."""

    start: int
    end: int
    category: str
    relation: bool
    tail: Stretch
    reason: str
    comment: str
    guideline_fault: bool


class SharedWording(TypedDict):
    text: str
    label: str


class HardCaseNote(TypedDict):
    note: str


class Work(AnswerJson, total=False):
    """Everything that a draft holds."""

    wordings: list[SharedWording]
    notes: list[CheckNote]
    hard_case: HardCaseNote
    confirmed_relations: list[str]  # the editor's names for the suggested relations that were confirmed
    suggested_categories: list[str]  # those of the task's that are not confirmed yet


class WorkSent(Work, total=False):
    """With the task's `version`, it is refused if another `writer`, such as a second tab, has saved since."""

    version: int
    writer: str
    covered: list[int]  # the ids of the labels that were looked for; all by default


class DraftSent(Work):
    """It is refused if another `writer`, such as a second tab, has saved since the task's `version`."""

    version: int
    writer: NotRequired[str]


class LayoutPart(Stretch):
    kind: Literal["heading", "item", "row"]
    level: NotRequired[int]


class TaskDocument(TypedDict):
    id: int
    text: str
    meta: dict[str, Any]
    before: NotRequired[str | None]  # of a passage: its neighbours' ends
    after: NotRequired[str | None]
    layout: NotRequired[list[LayoutPart]]


class AnsweredQuestion(Stretch):
    text: str
    answer: str


class Votes(TypedDict):
    votes: int
    proposed: bool


class DisputeOption(Votes):
    entities: list[EntityJson]


class EntityDispute(Stretch):
    options: list[DisputeOption]


class RelationDispute(Votes):
    head: EntityJson
    tail: EntityJson
    label: str


class CategoryDispute(TypedDict):
    label: str
    votes: int


class Hint(Stretch):
    """A place to look at in rework. `label` is what a checker gave its wording elsewhere, or what the model says."""

    label: str | None
    why: Literal["corrected", "model"]


class Disagreement(Stretch):
    """A stretch that the model and the language model read in different ways."""

    model: list[EntityJson]
    llm: list[EntityJson]


class Reason(TypedDict):
    code: str
    title: str


class PurposeExtras(TypedDict, total=False):
    reasons: list[Reason]
    opinions: list[AnswerJson]
    disputes: list[EntityDispute]
    relation_disputes: list[RelationDispute]
    category_disputes: list[CategoryDispute]
    may_be_hard_case: bool
    doubts: list[EntityJson]
    qualification: TaskCounts
    second_opinion: AnswerJson  # in rework: a blind opinion that differed
    hints: list[Hint]
    disagreements: list[Disagreement]
    suggested_categories: list[
        str
    ]  # those of `categories` that are suggestions, though they have no confidence
    editable_labels: list[str]  # in a backfill: the only labels that it may change
    # In a document that a lead has opened:
    status: str
    withheld: bool  # its answer is not shown, as they may yet give a blind opinion on it
    may_undo: bool  # its final revision is a correction


class TaskJson(AnswerJson, PurposeExtras):
    id: int
    purpose: Literal[
        "label", "rework", "check", "adjudicate", "verify", "backfill", "review", "qualify", "correct"
    ]
    batch: int | None
    reason: str
    document: TaskDocument
    blind: bool
    shares_wordings: bool  # whether a submit's `wordings` become rules
    without_suggestions: Literal["dev", "blind"] | None
    draft: Work | None
    version: int
    stamp: str
    required_groups: NotRequired[list[str]]  # of categories: a submit must choose one in each
    at_hand: NotRequired[bool]  # it was opened from a list, so there is nothing to skip or to ask about
    questions: NotRequired[list[AnsweredQuestion]]
    done: NotRequired[bool]
    locked: NotRequired[bool]
    correction: NotRequired[AnswerJson]


class MarkedAnswer(AnswerJson, TaskCounts):
    right: bool
    text: str
    note: str
    f1: float | None
    passed: bool | None


class Reply(TypedDict):
    next: TaskJson | None
    feedback: NotRequired[MarkedAnswer]


class DraftSaved(TypedDict):
    version: int


class LabelCount(TypedDict):
    label: str
    count: int


class Precedents(TypedDict):
    hidden: bool
    labels: list[LabelCount]
    unlabelled: int


class EmptyQueue(TypedDict):
    code: str
    message: str


class LeadsReply(TypedDict):
    """To a question whose task does not come back."""

    id: int
    text: str
    answer: str
    outcome: Literal["labelled", "excluded"]


class Entities(TypedDict):
    entities: list[EntityJson]


class CodeOffer(TypedDict):
    code: str
    name: str
    source: Literal["accepted", "dictionary", "similar", "typed"]


class CodeOffers(TypedDict):
    results: list[CodeOffer]
    listed: bool  # whether the attribute has a list; without one, any code will do


class QueueProgress(TypedDict):
    empty: EmptyQueue | None
    done: int
    left: int
    kinds: dict[str, int]  # what is left, by purpose
    replies: list[LeadsReply]
    corrected: int
    unsent: int  # submitted tasks with a later change that is only a draft
    parked: int


class OwnWork(TypedDict):
    id: int
    purpose: str
    text: str
    time: datetime
    labels: list[LabelCount]
    corrected: bool
    unsent: bool


class OpenQuestion(Stretch):
    asker: str
    text: str


class ParkedTask(TypedDict):
    id: int
    document: DocumentText
    questions: list[OpenQuestion]
