"""Tasks and a person's own work, as the API gives them. The editor's types are generated from these."""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from annotator.corpus.outputs import DocumentText
from annotator.workflow.outputs import TaskCounts
from extraction.shapes import AnswerJson, EntityJson


class Stretch(TypedDict):
    start: int
    end: int


class CheckNote(Stretch, total=False):
    """A checker's words on one correction. On a relation, `start` and `end` are its head's."""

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


class WorkSent(Work, total=False):
    """With the task's `version`, it is refused if another `writer`, such as a second tab, has saved since."""

    version: int
    writer: str
    covered: list[int]  # the ids of the labels that were looked for; all by default


class DraftSent(Work):
    """It is refused if another `writer`, such as a second tab, has saved since the task's `version`."""

    version: int
    writer: NotRequired[str]


class TaskDocument(TypedDict):
    id: int
    text: str
    meta: dict[str, Any]
    before: NotRequired[str | None]  # of a passage: its neighbours' ends
    after: NotRequired[str | None]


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


class Reason(TypedDict):
    code: str
    title: str


class PurposeExtras(TypedDict, total=False):
    reasons: list[Reason]
    opinions: list[AnswerJson]
    disputes: list[EntityDispute]
    relation_disputes: list[RelationDispute]
    may_be_hard_case: bool
    doubts: list[EntityJson]
    qualification: TaskCounts
    second_opinion: AnswerJson  # in rework: a blind opinion that differed
    editable_labels: list[str]  # in a backfill: the only labels that it may change


class TaskJson(AnswerJson, PurposeExtras):
    id: int
    purpose: Literal["label", "rework", "check", "adjudicate", "verify", "backfill", "review", "qualify"]
    batch: int | None
    reason: str
    document: TaskDocument
    blind: bool
    shares_wordings: bool  # whether a submit's `wordings` become rules
    without_suggestions: Literal["dev", "blind"] | None
    draft: Work | None
    version: int
    stamp: str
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


class Progress(TypedDict):
    empty: EmptyQueue | None
    done: int
    left: int
    corrected: int
    unsent: int  # submitted tasks with a later change that is only a draft
    parked: int


class OwnWork(TypedDict):
    id: int
    purpose: str
    text: str
    corrected: bool
    unsent: bool


class OpenQuestion(Stretch):
    asker: str
    text: str


class ParkedTask(TypedDict):
    id: int
    document: DocumentText
    questions: list[OpenQuestion]
