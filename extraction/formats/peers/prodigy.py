"""Prodigy's JSONL. Its pattern files are rules: see extraction/rules/prodigy.py."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats import jsonl
from extraction.formats.base import (
    Format,
    Record,
    Row,
    check_mention,
    merged,
    objects,
    offsets,
    position,
    read_json,
    signed,
)
from extraction.formats.source import Source
from extraction.formats.units import Units
from extraction.formats.unread import BETWEEN_WORDS, REPLACED, incomplete
from extraction.records import expect
from extraction.spans import Answer, Example, Span

_ = gettext_noop
_YES_OR_NO = ("ner", "spans", "classification")  # the views that ask about one entity
_YES = "confirmed"  # such a row's status, until its text's rows are joined


def recognise(source: Source) -> bool:
    """Say whether the source holds Prodigy's JSONL."""
    spans = [span for span in source.items_under("spans") if type(span) is not dict or "label" not in span]
    return source.has_key("_task_hash", "_input_hash") or (source.has_key("spans") and not spans)


def _entity(text: str, span: Record, units: Units) -> Record:
    start, end = offsets(span)
    if span.get("text") not in (None, text[start:end]):
        if text[units.from_utf16(start) : units.from_utf16(end)] == span["text"]:
            start, end = units.from_utf16(start), units.from_utf16(end)
        check_mention(text, start, end, span["text"])
    return {"start": start, "end": end, "label": span.get("label")}


def _parse(source: Source, row: Any) -> Example:
    text = expect(expect(row, dict, "record").get("text"), str, "text")
    spans, links = objects(row.get("spans"), "spans"), objects(row.get("relations"), "relations")
    record = {
        key: row[key]
        for key in row
        if key[:1] != "_" and key not in ("spans", "tokens", "relations", "answer")
    }
    if row.get("answer") in ("reject", "ignore"):
        source.notes[_("Rejected or ignored answers, whose texts are imported unlabelled")] += 1
        return jsonl.parse(source, record)
    if "answer" not in row and "_task_hash" in row:  # a question that nobody has answered
        record["status"] = "unlabelled"
    units = Units(text)
    entities = [_entity(text, span, units) for span in spans]
    by_last_token = {str(span.get("token_end")): number for number, span in enumerate(spans)}

    def end_of(link: Record, side: str) -> int | None:
        if type(span := link.get(f"{side}_span")) is not dict:
            return position(by_last_token, link.get(side))
        if not span.get("label"):
            return None
        entities.append(_entity(text, span, units))  # one that is listed twice counts once
        return len(entities) - 1

    relations = [
        {"head": end_of(r, "head"), "tail": end_of(r, "child"), "label": r.get("label")} for r in links
    ]
    record["relations"] = [r for r in relations if None not in (r["head"], r["tail"])]
    left_out = len(relations) - len(record["relations"])
    source.notes[BETWEEN_WORDS] += left_out
    if "spans" in row or "answer" in row:
        record["entities"] = entities
    example = jsonl.parse(source, record)
    if example.labelled and row.get("_view_id") in _YES_OR_NO:
        source.notes[
            _("Yes-or-no answers, kept as suggestions, as they say nothing of the rest of the text")
        ] += 1
        example.labelled, example.status = False, _YES
    return signed(example, row.get("_annotator_id") or row.get("_session_id"))


def _joined(notes: Counter[str], passes: Sequence[Answer]) -> Answer:
    """Join one person's passes. An entity that a later pass relabels or resizes is a correction."""
    spans: list[Span] = []
    for answer in passes:
        kept = [
            old
            for old in spans
            if old in answer.entities
            or not any(
                old.overlaps(new) and (old.label == new.label or (old.start, old.end) == (new.start, new.end))
                for new in answer.entities
            )
        ]
        notes[REPLACED] += len(spans) - len(kept)
        spans = list(dict.fromkeys([*kept, *answer.entities]))
    links = [link for answer in passes for link in answer.with_entities(spans).relations]
    categories = dict.fromkeys(category for answer in passes for category in answer.categories)
    return Answer(spans, list(dict.fromkeys(links)), passes[0].author, list(categories) or ())


def _merge(notes: Counter[str], rows: list[Example]) -> Example:
    if len(rows) == 1:
        return rows[0]
    passes: dict[str, list[Answer]] = {}
    for row in rows:
        for answer in row.annotations or ([row.answer] if row.labelled else []):
            passes.setdefault(answer.author, []).append(answer)
    answers = [_joined(notes, own) for own in passes.values()]
    example = next((row for row in rows if row.labelled), rows[0])
    confirmed = {span for row in rows if row.status == _YES for span in row.entities}
    if answers and confirmed <= {span for answer in answers for span in answer.entities}:
        final = answers[0]
        example.annotations = tuple(answers) if any(passes) else ()
    else:
        final = _joined(notes, [row.answer for row in rows])
        example = incomplete(example, notes) if answers else example
    return example.with_answer(final)


def read(source: Source) -> Iterator[Row]:
    """Read Prodigy's JSONL. It has a row for each question, so a text may have many."""
    hashed = source.has_key("_task_hash", "_input_hash")

    def key(example: Example) -> str | None:
        return f"{example.id}\t{example.text}" if hashed or example.annotations else None

    for row in merged(read_json(source, partial(_parse, source)), key, partial(_merge, source.notes)):
        if isinstance(row, Example) and row.status == _YES:
            row.status = "unlabelled"
        yield row


FORMAT = Format("prodigy", "Prodigy", recognise, read)
