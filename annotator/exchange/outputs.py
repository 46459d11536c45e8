"""Imports, snapshots and webhooks, as the API gives them; and the results of their jobs."""

from datetime import datetime
from typing import Any, NotRequired, TypedDict

from annotator.quality.outputs import QualityCard
from annotator.web.rest import Error
from extraction.shapes import Note, RecordJson


class ImportJson(TypedDict):
    id: int
    name: str
    job: int | None
    created: datetime


class PreviewJson(TypedDict):
    upload: int
    format: str | None
    encoding: str | None
    column: str | None
    columns: list[str] | None
    mapping: str | None
    documents: int
    known: int
    complete: bool
    labels: dict[str, int]
    notes: list[Note]
    records: list[RecordJson]
    bad_lines: list[Error]
    questions: list[Error]
    error: Error | None


_OfDocuments = TypedDict(
    "_OfDocuments",
    {"import": int, "encoding": str, "held": int, "bad": int, "bad_lines": list[dict[str, Any]]},
    total=False,
)


class ImportResult(_OfDocuments):
    format: str
    added: int
    passages: int
    updated: int
    accepted: int
    disputed: int
    skipped: int
    entities: int
    relations: int
    categories: NotRequired[int]
    labels_created: list[str]
    notes: list[Note]
    rules: NotRequired[int]  # from a file of patterns


class ExportResult(TypedDict):
    name: str
    documents: int
    notes: list[Note]


class DeletionResult(TypedDict):
    deleted: int


class CardLabel(TypedDict):
    id: NotRequired[int]  # by which a renamed label is known again
    name: str
    kind: str
    description: str
    count: int


class CardProof(TypedDict):
    """What the check of an accepted machine batch proved."""

    batch: int  # its number
    checked: int
    upper_bound: float
    max_error: float


class DataCard(TypedDict):
    project: str
    description: str
    mode: str
    number: int
    note: str
    created: str
    documents: dict[str, int]
    characters: int
    entities: int
    relations: int
    categories: NotRequired[int]  # if the project has any
    imported: int
    review: dict[str, int]
    models: NotRequired[dict[str, int]]  # machine work, by the model's version or its other source
    proofs: NotRequired[list[CardProof]]  # beside `models`. None covers machine work that was imported
    labels: list[CardLabel]
    quality: QualityCard
    notes: list[Note]
    checksums: dict[str, str]


class SnapshotResult(TypedDict):
    number: int
    sha256: str


class SnapshotJson(SnapshotResult):
    created: datetime
    card: DataCard


class ChangedDocuments(TypedDict):
    count: int
    ids: list[str]


class LabelDifference(TypedDict):
    name: str
    before: int
    after: int


class SnapshotDiff(TypedDict("_Between", {"from": int, "to": int})):  # `from` is a keyword
    added: ChangedDocuments
    removed: ChangedDocuments
    changed: ChangedDocuments
    moved: ChangedDocuments
    labels: list[LabelDifference]


class WebhookJson(TypedDict):
    id: int
    url: str
    events: list[str]
    secret: NotRequired[str]  # only as it is made


class DeliveryJson(TypedDict):
    id: int
    event: str
    attempts: int
    delivered: bool
    outcome: str
    due: datetime | None
