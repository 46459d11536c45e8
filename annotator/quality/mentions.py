"""Wordings that accepted work labels unevenly: their concordance, and fixing them in bulk."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.records import examples, examples_by_id
from annotator.corpus.selectors import visible
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.quality.models import Fix
from annotator.web.errors import Conflict
from annotator.workflow.corrections.fixes import revise, with_entity
from extraction.quality.suspects import reading
from extraction.spans import Answer, Example, Span

LATEST = 50_000  # accepted documents that the health page and the list of wordings read
MAX_PLACES = 900  # in one concordance or fix; a form may have a thousand fields


def accepted(project: Project) -> QuerySet[Document]:
    return visible(project).filter(status=Document.Status.ACCEPTED)


def latest_accepted(project: Project) -> list[Example]:
    documents = accepted(project)
    first = documents.order_by("-id").values_list("id", flat=True)[LATEST - 1 : LATEST].first()
    return list(examples(project, documents.filter(id__gte=first or 0)))


@dataclass(frozen=True)
class Occurrence:
    document: int
    start: int
    how: str  # label, left_out or cut
    label: str
    example: Example


def _occurrences(project: Project, wording: str) -> Iterator[Occurrence]:
    for pk, example in examples_by_id(project, accepted(project).filter(text__contains=wording)):
        start = example.text.find(wording)
        while start >= 0:
            if how := reading(example.text, example.entities, start, start + len(wording)):
                yield Occurrence(pk, start, *how, example)
            start = example.text.find(wording, start + 1)


def concordance(project: Project, wording: str) -> list[Occurrence]:
    """The rarest reading first, since that is the likeliest error."""
    groups: defaultdict[tuple[str, str], list[Occurrence]] = defaultdict(list)
    counts: defaultdict[tuple[str, str], int] = defaultdict(int)
    for each in _occurrences(project, wording):
        counts[each.how, each.label] += 1
        if counts[each.how, each.label] <= MAX_PLACES:
            groups[each.how, each.label].append(each)
    return [each for key in sorted(groups, key=counts.__getitem__) for each in groups[key]][:MAX_PLACES]


def _relabel(answer: Answer, *, text: str, starts: Sequence[int], wording: str, label: str) -> Answer:
    for start in starts:
        end = start + len(wording)
        if text[start:end] != wording or not (how := reading(text, answer.entities, start, end)):
            continue  # it has changed since the lead looked
        inside = [span for span in answer.entities if start <= span.start and span.end <= end]
        old = [span for span in inside if len(span) == len(wording)] if how[0] == "label" else inside
        if how != ("label", label):
            answer = with_entity(answer, Span(start, end, label, source="person") if label else None, old)
    return answer


@transaction.atomic
def fix_wording(member: Member, *, wording: str, label: str, places: Sequence[tuple[int, int]]) -> Fix:
    """Give it this label, or none, at each place: a document and a start."""
    project = require(member, "lead").project
    if label:
        label_set(project).id_of(label)
    starts: defaultdict[int, list[int]] = defaultdict(list)
    for document, start in places:
        starts[document].append(start)
    revisions = []
    for pk, text in list(accepted(project).filter(pk__in=starts).order_by("id").values_list("pk", "text")):
        if changed := revise(
            member, pk, partial(_relabel, text=text, starts=starts[pk], wording=wording, label=label)
        ):
            revisions.append([pk, *changed])
    if not revisions:
        raise Conflict("nothing_to_fix", _("Nothing changed. Tick the places that should get another label."))
    fix = project.fixes.create(wording=wording, label=label, revisions=revisions, author=member.user)
    audit.record(project, member.user, "fix.applied", fix=fix.pk, documents=len(revisions))
    return fix


@transaction.atomic
def undo_fix(member: Member, fix: Fix) -> dict[str, int]:
    """A document that has been changed again since is left as it is."""
    project, restored = require(member, "lead").project, 0
    if not Fix.objects.filter(pk=fix.pk, undone=False).update(undone=True):
        raise Conflict("already_undone", _("This fix has been undone already."))
    for pk, before, after in fix.revisions:
        restored += Document.objects.filter(pk=pk, final=after).update(final=before)
    audit.record(project, member.user, "fix.undone", fix=fix.pk, documents=restored)
    return {"restored": restored, "changed_since": len(fix.revisions) - restored}
