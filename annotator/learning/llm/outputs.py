"""The language model's endpoints and tries, as the API gives them; and the results of its jobs."""

from datetime import datetime
from typing import Any, NotRequired, TypedDict

from annotator.web.rest import Error
from extraction.quality.scores import Scores
from extraction.shapes import EntityJson, RecordJson


class EndpointJson(TypedDict):
    id: int
    name: str
    url: str
    model: str
    has_key: bool
    extra: dict[str, Any]
    daily_requests: int
    parallel: int
    texts_per_request: int
    characters_per_request: int


class FirstEndpointJson(TypedDict):
    url: str
    model: NotRequired[str]
    daily_requests: NotRequired[int]


class EndpointTested(TypedDict):
    text: str
    seconds: float
    changed_fields: dict[str, Any]  # that the server needed changed; null for one that it refuses
    reply: NotRequired[str]
    tokens: NotRequired[int]
    entities: NotRequired[list[EntityJson]]
    error: NotRequired[Error]


class EndpointOffer(TypedDict):
    id: int
    name: str
    model: str


class LlmSetupJson(TypedDict):
    endpoint: int | None
    endpoints: list[EndpointOffer]
    instructions: str
    prompt: str  # the system message for one text
    requests_today: int


class TryJson(TypedDict):
    id: int
    model: str
    instructions: str
    dev: bool
    f1: float | None
    scores: Scores
    failed: int
    tokens: int
    cached: int  # replies, which took no tokens
    created: datetime


class TriedDocument(TypedDict):
    document: int
    same: bool
    right: RecordJson
    answer: RecordJson | None


class TryInFull(TryJson):
    answers: list[TriedDocument]


class TryMade(TypedDict):
    id: int
    f1: float | None
    documents: int
    failed: int
    problem: NotRequired[dict[str, Any]]


class LlmResult(TypedDict):
    suggested: int
    failed: int
    over_budget: bool
    # A job from 0.1.0 has none of these.
    held_back: NotRequired[int]  # as they may yet be drawn for dev, or are close to a dev document
    requests: NotRequired[int]
    tokens: NotRequired[int]
    cached: NotRequired[int]
    budget: NotRequired[dict[str, Any]]  # which one stopped it
    problem: NotRequired[dict[str, Any]]  # why the last of those that failed did
