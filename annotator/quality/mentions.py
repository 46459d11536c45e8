"""Wordings that accepted work labels unevenly: their concordance, and fixing them in bulk."""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.corpus.records import examples, examples_by_id
from annotator.corpus.selectors import visible
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.attributes import with_defaults
from annotator.projects.comparison import same_answer
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Member, Project
from annotator.quality.models import Fix
from annotator.web.errors import Conflict
from annotator.workflow.corrections.fixes import (
    answer_of,
    locked_final,
    revise,
    three_way_merge,
    with_entities,
)
from extraction.quality.suspects import EntityIndex, reading
from extraction.spans import Answer, Example, Span

LATEST = 50_000  # accepted documents that the health page and the list of wordings read
MAX_PLACES = 900  # in one concordance or fix; a form may have a thousand fields


def accepted(project: Project, *, machines_too: bool = False) -> QuerySet[Document]:
    """Select the accepted documents outside gold. By default only people's: a machine's habits prove nothing."""
    documents = visible(project).filter(status=Document.Status.ACCEPTED)
    return documents if machines_too else documents.exclude(review=Document.Review.MACHINE)


def latest_accepted(project: Project, *, machines_too: bool = False) -> list[Example]:
    """Read the latest of them."""
    documents = accepted(project, machines_too=machines_too)
    first = documents.order_by("-id").values_list("id", flat=True)[LATEST - 1 : LATEST].first()
    return list(examples(project, documents.filter(id__gte=first or 0)))


@dataclass(frozen=True)
class Occurrence:
    document: int
    start: int
    how: str  # label, left_out or cut
    label: str
    text: str
    entities: EntityIndex


def _occurrences(project: Project, wording: str) -> Iterator[Occurrence]:
    for pk, example in examples_by_id(project, accepted(project).filter(text__contains=wording)):
        start, entities = example.text.find(wording), EntityIndex(example.entities)
        while start >= 0:
            if how := reading(example.text, entities, start, start + len(wording)):
                yield Occurrence(pk, start, *how, example.text, entities)
            start = example.text.find(wording, start + 1)


def concordance(project: Project, wording: str) -> list[Occurrence]:
    """List a wording's places in accepted work. The rarest reading first, since that is the likeliest error."""
    groups: defaultdict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    counts: defaultdict[tuple[str, str], int] = defaultdict(int)
    for each in _occurrences(project, wording):
        counts[each.how, each.label] += 1
        if counts[each.how, each.label] <= MAX_PLACES:
            groups[each.how, each.label].append(each)
    return [each for key in sorted(groups, key=counts.__getitem__) for each in groups[key]][:MAX_PLACES]


def _relabel(
    answer: Answer, *, text: str, starts: Sequence[int], wording: str, label: Label | None
) -> Answer:
    entities, free_from = EntityIndex(answer.entities), 0
    changes: list[tuple[Span | None, Sequence[Span]]] = []
    for start in sorted(starts):
        end = start + len(wording)
        if (
            start < free_from
            or text[start:end] != wording
            or not (how := reading(text, entities, start, end))
        ):
            continue  # it has changed since the lead looked, or overlaps the place before it
        inside = [span for span in entities.starting_in(start, end) if span.end <= end]
        old = [span for span in inside if len(span) == len(wording)] if how[0] == "label" else inside
        if label is None:
            changes.append((None, old))
        elif how != ("label", label.name):
            had = {name: value for span in old for name, value in span.attributes.items()}
            changes.append(
                (Span(start, end, label.name, source="person", attributes=with_defaults(label, had)), old)
            )
            free_from = end
    return with_entities(answer, changes)


@transaction.atomic
def fix_wording(member: Member, *, wording: str, label: str, places: Sequence[tuple[int, int]]) -> Fix:
    """Give it this label, or none, at each place: a document and a start."""
    project = require(member, "lead").project
    wanted = label_set(project).named(label) if label else None
    starts: defaultdict[int, list[int]] = defaultdict(list)
    for document, start in places:
        starts[document].append(start)
    revisions = []
    for pk, text in list(accepted(project).filter(pk__in=starts).order_by("id").values_list("pk", "text")):
        if changed := revise(
            member, pk, partial(_relabel, text=text, starts=starts[pk], wording=wording, label=wanted)
        ):
            revisions.append([pk, *changed])
    if not revisions:
        raise Conflict("nothing_to_fix", _("Nothing changed. Tick the places that should get another label."))
    fix = project.fixes.create(wording=wording, label=label, revisions=revisions, author=member.user)
    audit.record(project, member.user, "fix.applied", fix=fix.pk, documents=len(revisions))
    return fix


def _around(answer: Answer, places: Set[Span]) -> Answer:
    """Keep the entities at these places, and the relations that touch them with their other ends."""
    entities = EntityIndex(answer.entities)
    here = {span for place in places for span in entities.touching(place.start, place.end)}
    triples = [triple for triple in answer.triples() if not here.isdisjoint((triple[0], triple[2]))]
    return answer_of(here.union(*((head, tail) for head, _label, tail in triples)), triples, ())


def _undo_in(member: Member, document_id: int, before: Annotation, after: Annotation) -> bool:
    """Take one document's fix back, unless the places that it changed have been changed again."""
    labels, final = label_set(member.project), locked_final(document_id)
    if final == after:
        lifecycle.correct(document_id, before.pk)
        return True
    old, fixed, now = (revision.answer(labels) for revision in (before, after, final))
    places = set(old.entities) ^ set(fixed.entities)
    if not same_answer(labels, _around(fixed, places), _around(now, places)):
        return False
    revise(member, document_id, partial(three_way_merge, labels, old, fixed))
    return True


@transaction.atomic
def undo_fix(member: Member, fix: Fix) -> dict[str, int]:
    """Take a fix back in all of its documents, keeping later changes elsewhere in them; or else change nothing."""
    project = require(member, "lead").project
    if not Fix.objects.filter(pk=fix.pk, undone=False).update(undone=True):
        raise Conflict("already_undone", _("This fix has been undone already."))
    stored = Annotation.objects.in_bulk([pk for _document, *both in fix.revisions for pk in both])
    undone = [
        _undo_in(member, pk, stored[before], stored[after])
        for pk, before, after in fix.revisions
        if after in stored
    ]
    if not all(undone):
        message = _(
            "Nothing was undone: the same place has changed since, in %(count)s of the documents. Undo that change first."
        )
        raise Conflict("changed_since", message, count=undone.count(False))
    audit.record(project, member.user, "fix.undone", fix=fix.pk, documents=len(undone))
    return {"restored": len(undone), "changed_since": 0}
