"""Selecting and reading documents on a member's behalf, without the answers that they must stay blind to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from annotator.corpus.models import Document
from annotator.corpus.records import records
from annotator.corpus.search.selection import Selection
from annotator.projects.models import Member
from annotator.workflow.visibility import kept_blind, reveal
from extraction.formats.base import Record


def selection_for(member: Member, data: dict[str, Any]) -> Selection:
    """Take a selection's fields out of validated input."""
    selection = Selection(**{name: data.pop(name) for name in vars(Selection()) if name in data})
    # What a document's answer holds, and how much, is a part of that answer.
    if selection.reads_answers or data.get("sort", "").removeprefix("-") == "entities":
        return replace(selection, withheld=sorted(kept_blind(member)))
    return selection


def records_for(member: Member, ids: Sequence[int]) -> list[tuple[int, Record]]:
    """Read a few documents as records, with their ids, in this order."""
    documents = Document.objects.filter(pk__in=ids)
    found = records(member.project, documents, withheld=reveal(member, documents))
    by_id = {pk: record for pk, _parent, record in found}
    return [(pk, by_id[pk]) for pk in ids if pk in by_id]
