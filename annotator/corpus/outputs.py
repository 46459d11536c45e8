"""Documents, as the API gives them."""

from datetime import datetime
from typing import NotRequired, TypedDict

from extraction.shapes import AnswerJson, RecordJson


class DocumentText(TypedDict):
    id: int
    text: str | None  # none where it is gold


class DocumentJson(RecordJson):
    pk: int


class DocumentList(TypedDict):
    results: list[DocumentJson]
    next: str | None
    count: NotRequired[int]
    count_is_exact: NotRequired[bool]  # or else there are more


class Queued(TypedDict):
    documents: int


class Revision(AnswerJson):
    id: int
    author: str
    second_opinion: bool
    purpose: str
    final: bool
    created: datetime
    seconds: float | None
    guideline_version: int
    added: list[str]
    removed: list[str]


class DocumentWithHistory(DocumentJson):
    passage_of: NotRequired[str]
    offset: NotRequired[int]
    history: list[Revision]


class HeldCounts(TypedDict):
    held: int
    near_gold: int
