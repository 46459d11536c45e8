"""The rows of the Documents page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.utils.safestring import SafeString

from annotator.actions.documents import records_for
from annotator.corpus.metadata import value_as_text
from annotator.corpus.models import Document
from annotator.corpus.search.listing import facts_of
from annotator.corpus.search.selection import Selection, in_any_case
from annotator.projects.models import Member
from annotator.web.marks import marked_html
from extraction.formats.base import Record

EXCERPT, BEFORE_A_HIT = 200, 60  # characters


@dataclass(frozen=True)
class Row:
    pk: int
    record: Record
    facts: dict[str, Any]
    html: SafeString
    hit_at: int | None  # where the hit stands, if the excerpt had to start further on for it
    values: list[str]  # of the chosen metadata

    @property
    def status(self) -> str:
        return str(Document.Status(self.record["status"]).label)


def _hit(record: Record, selection: Selection) -> tuple[int, int] | None:
    """Find the first place that shows why a document was found."""
    text = record["text"]
    if selection.q and (found := re.search(in_any_case(selection.q), text)):
        return found.span()
    name, _equals, value = selection.attribute.partition("=")
    for entity in record["entities"] if selection.label or selection.mention or name else ():
        if (
            selection.label in ("", entity["label"])
            and selection.mention in ("", text[entity["start"] : entity["end"]])
            and entity.get("attributes", {}).get(name, value) == value
        ):
            return entity["start"], entity["end"]
    return None


def _from(record: Record, start: int) -> Record:
    """Cut off a record's text before a place, with an ellipsis as its first character."""
    shift = start - 1
    entities = [
        entity | {"start": max(entity["start"], start) - shift, "end": entity["end"] - shift}
        for entity in record["entities"]
        if start < entity["end"] and entity["start"] < start + EXCERPT
    ]
    return record | {"text": "…" + record["text"][start:], "entities": entities}


def _excerpt(record: Record, selection: Selection) -> tuple[SafeString, int | None]:
    hit = _hit(record, selection)
    if hit is None or hit[0] <= BEFORE_A_HIT or hit[1] <= EXCERPT:
        return marked_html(record, EXCERPT, hit if selection.q else None), None
    start = hit[0] - BEFORE_A_HIT
    moved = (hit[0] - start + 1, hit[1] - start + 1) if selection.q else None
    return marked_html(_from(record, start), EXCERPT, moved), hit[0] + 1


def document_rows(
    member: Member, ids: Sequence[int], selection: Selection, columns: Sequence[str]
) -> list[Row]:
    """Read a page of documents, each with the stretch of its text that the selection is about."""
    facts = facts_of(ids)
    return [
        Row(
            pk,
            record,
            facts[pk],
            *_excerpt(record, selection),
            [value_as_text(record["meta"].get(key)) or "" for key in columns],
        )
        for pk, record in records_for(member, ids)
    ]
