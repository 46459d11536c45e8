"""PaddleNLP's UIE: a row for each text and prompt. A relation's prompt is its subject, 的, and its label."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats.base import Format, Row, check_mention, merged, objects, offsets, read_json
from extraction.formats.source import Source
from extraction.records import check_span, check_storable, check_text, expect
from extraction.spans import Example, Relation, Span

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds UIE's JSON."""
    return any({"content", "prompt", "result_list"} <= record.keys() for record in source.head_records)


def _parse(notes: Counter[str], row: Any) -> Example:
    """One row, with the prompt standing as the label of its results."""
    text = check_text(expect(expect(row, dict, "record").get("content"), str, "content"))
    prompt, spans = check_storable(expect(row.get("prompt"), str, "prompt"), "prompt"), []
    for result in objects(row.get("result_list"), "result_list"):
        start, end = offsets(result)
        if start < 0:
            notes[_("Classifications left out")] += 1
        else:
            check_mention(text, start, end, result.get("text"))
            spans.append(check_span(text, Span(start, end, prompt)))
    return Example(text, spans)


def _asked_about(prompt: str, wordings: Mapping[str, list[Span]]) -> tuple[str, str] | None:
    """The subject and the label in a relation's prompt. 的 may occur in either, so the longest subject wins."""
    for wording in sorted(wordings, key=len, reverse=True):
        for label in (prompt.removeprefix(f"{wording}的"), prompt.removesuffix(f" of {wording}")):
            if label and label != prompt:
                return wording, label
    return None


def _merge(notes: Counter[str], rows: list[Example]) -> Example:
    example, found = rows[0], sorted({span for row in rows for span in row.entities})
    wordings: dict[str, list[Span]] = {}
    for span in found:
        wordings.setdefault(example.text[span.start : span.end], []).append(span)
    asked = {label: _asked_about(label, wordings) for label in {span.label for span in found}}
    entities = [span for span in found if not asked[span.label]]
    at = {(span.start, span.end): number for number, span in enumerate(entities)}

    def place(span: Span) -> int:
        if (span.start, span.end) not in at:  # no prompt asked for its type, so the relation names it
            at[span.start, span.end] = len(entities)
            entities.append(Span(span.start, span.end, (asked[span.label] or ("", span.label))[1]))
        return at[span.start, span.end]

    relations = []
    for span in found:
        if about := asked[span.label]:
            subjects = {(s.start, s.end): s for s in wordings[about[0]]}.values()
            notes[_("Triples with a wording that occurs more than once, given its nearest mention")] += (
                len(subjects) > 1
            )
            subject = min(subjects, key=lambda s: (s.overlaps(span), abs(s.start - span.start)))
            relations.append(Relation(place(subject), place(span), about[1]))
    example.entities, example.relations = entities, list(dict.fromkeys(relations))
    return example


def read(source: Source) -> Iterator[Row]:
    """Read UIE's JSON."""
    rows = read_json(source, partial(_parse, source.notes))
    return merged(rows, lambda example: example.text, partial(_merge, source.notes))


FORMAT = Format("uie", "UIE", recognise, read)
