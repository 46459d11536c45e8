"""Which code a mention is likely to have: the one that accepted work gave it, a dictionary's, or a similar name's."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce
from operator import or_
from typing import Literal, NamedTuple

from django.db.models import Q

from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.prelabels.attributes import dictionary_code
from annotator.projects.attributes import code_attributes
from annotator.projects.codes import codes_of
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.rules.cues import with_value
from extraction.rules.matcher import CONFIDENCE
from extraction.spans import Answer, Span

SHOWN = 10
LATEST = 10_000  # documents that are searched for a mention, so that the time does not grow with the project
LIKE_ENOUGH = 0.6  # for `predict`: a name that is less like the mention is more often another thing's
_FEW_MENTIONS = 30  # up to which the database picks the documents

Precedents = dict[tuple[str, str, str], Counter[str]]  # by mention, label and attribute


class Candidate(NamedTuple):
    code: str
    source: Literal["accepted", "dictionary", "similar", "typed"]
    confidence: float = 0


def precedents(project: Project, mentions: Collection[str]) -> Precedents:
    """Count the values that people gave to these mentions in the latest accepted work, outside gold and dev."""
    finals = Document.objects.filter(project=project, final__isnull=False).order_by("-final_id")
    oldest = finals.values_list("final", flat=True)[LATEST - 1 : LATEST].first() or 0
    documents = published(project).filter(final__gte=oldest)
    if len(mentions) <= _FEW_MENTIONS:
        documents = documents.filter(reduce(or_, (Q(text__contains=each) for each in mentions), Q(pk=None)))
    names, found = label_set(project).names, defaultdict[tuple[str, str, str], Counter[str]](Counter)
    for text, entities, *state in documents.values_list(
        "text", "final__entities", "split", "status", "review"
    ):
        # Not in the query, where SQLite would take their indexes, and read the whole project.
        if (
            state[:2] != [Document.Split.POOL, Document.Status.ACCEPTED]
            or state[2] == Document.Review.MACHINE
        ):
            continue
        for row in entities:
            if (mention := text[row["start"] : row["end"]]) in mentions and row["label"] in names:
                for name, value in row.get("attributes", {}).items():
                    found[mention, names[row["label"]], name][value] += 1
    return found


def candidates(
    project: Project, mention: str, label: str, attribute: str, known: Precedents | None
) -> Iterator[Candidate]:
    """Rank the codes for a mention. A blind task has no `known` work, and gets only what the list itself says."""
    codes = codes_of(project, attribute)
    if known is not None:
        given = known.get((mention, label, attribute), Counter())
        ranked = [Candidate(code, "accepted", n / (given.total() + 1)) for code, n in given.most_common()]
        is_first = code_attributes(label_set(project).named(label))[:1] == [attribute]
        if is_first and (code := dictionary_code(project, mention, label)):
            ranked.append(Candidate(code, "dictionary", CONFIDENCE))
        yield from (each for each in ranked if codes is None or each.code in codes)
    for entry, likeness in codes.similar(mention, SHOWN) if codes else ():
        yield Candidate(entry.code, "similar", round(likeness, 3))


def fill_codes(project: Project, texts: Sequence[str], answers: Sequence[Answer]) -> list[Answer]:
    """Give each entity that lacks a code its best candidate, unless that is only a faintly similar name."""
    coded = {label.name: names for label in label_set(project).entities if (names := code_attributes(label))}
    pairs = list(zip(texts, answers, strict=True))
    mentions = {text[s.start : s.end] for text, answer in pairs for s in answer.entities if s.label in coded}
    if not mentions:
        return list(answers)
    known = precedents(project, mentions)

    @cache
    def best(mention: str, label: str, attribute: str) -> Candidate | None:
        first = next(candidates(project, mention, label, attribute, known), None)
        return first if first and (first.source != "similar" or first.confidence >= LIKE_ENOUGH) else None

    def filled(text: str, span: Span) -> Span:
        for name in coded.get(span.label, ()):
            if name not in span.attributes and (found := best(text[span.start : span.end], span.label, name)):
                span = with_value(span, name, found.code, found.confidence)
        return span

    return [replace(answer, entities=[filled(text, s) for s in answer.entities]) for text, answer in pairs]
