"""Whether two answers differ: the one comparison behind checks, agreement, appeals, imports and snapshots.

Both sides get today's defaults first, so an attribute that was added later, or left unsaid, is no difference.
The editor does the same in `Labels.completed`.
"""

from collections.abc import Sequence, Set
from dataclasses import replace

from annotator.projects.attributes import with_defaults
from annotator.projects.labels import LabelSet
from extraction.quality.agreement import agree
from extraction.quality.corrections import Corrections, corrections
from extraction.spans import Answer, Span


def _completed(labels: LabelSet, span: Span) -> Span:
    label = labels.by_id.get(labels.ids.get(("entity", span.label), 0))
    if label is None or not (label.attributes or span.attributes):
        return span
    return replace(span, attributes=with_defaults(label, span.attributes))


def comparable(labels: LabelSet, answer: Answer, unknown: Set[str] = frozenset()) -> Answer:
    """Fill in an answer's defaults, and leave out the labels that the other side never looked for."""
    answer = replace(answer, entities=[_completed(labels, span) for span in answer.entities])
    if not unknown:
        return answer
    answer = answer.with_entities([span for span in answer.entities if span.label not in unknown])
    return replace(
        answer,
        relations=[link for link in answer.relations if link.label not in unknown],
        categories=[category for category in answer.categories if category.label not in unknown],
    )


def same_answer(labels: LabelSet, first: Answer, *others: Answer) -> bool:
    """Say whether all have the same entities, attributes, relations and categories."""
    first = comparable(labels, first)
    return all(agree(first, comparable(labels, other)) for other in others)


def differences(
    labels: LabelSet, before: Answer, after: Answer, unknown: Set[str] = frozenset()
) -> Corrections:
    """List what was changed from one answer to another, as a spot check counts it."""
    return corrections(
        comparable(labels, before, unknown), comparable(labels, after, unknown), labels.rivals()
    )


def comparable_opinions(labels: LabelSet, opinions: Sequence[tuple[Answer, Sequence[int]]]) -> list[Answer]:
    """Restrict answers, each given with the label ids that it covers, to what all of them looked for."""
    unknown = frozenset[str]().union(*(labels.unknown(covered) for _answer, covered in opinions))
    return [comparable(labels, answer, unknown) for answer, _covered in opinions]
