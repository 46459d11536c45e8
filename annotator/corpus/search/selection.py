"""Finding documents: by wording, by filters, or by ticking them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, islice
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet, TextField, Value
from django.db.models.functions import Cast, Replace
from django.utils.translation import gettext_noop as _

from annotator.corpus.metadata import with_metadata
from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.index import stretches
from annotator.corpus.selectors import visible
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.errors import Refused

Status = Document.Status
STATUSES = [Status.UNLABELLED, Status.SUBMITTED, Status.ACCEPTED, Status.EXCLUDED]
_RUNS_A_QUERY = 8


@dataclass(frozen=True)
class Selection:
    q: str = ""
    status: str = ""
    label: str = ""  # in the final revision
    annotator: str = ""  # a user's name, or one that an import gave
    batch: int | None = None
    meta: str = ""  # key=value
    ids: Sequence[int] = ()
    withheld: Sequence[int] = ()  # documents whose labels the person who asks must not learn of


def _containing(wording: str) -> Q:
    has_case = wording.lower() != wording.upper()  # ignoring case is much slower, and Chinese has none
    return Q(text__icontains=wording) if has_case else Q(text__contains=wording)


def _with_label(project: Project, documents: QuerySet[Document], name: str) -> QuerySet[Document]:
    labels, found = label_set(project), Q(pk=None)
    for pk in (pk for pk, known in labels.names.items() if known == name):
        column = "final__entities" if labels.by_id[pk].kind == "entity" else "final__relations"
        # SQLite cannot look inside JSON lists, and each database spaces and orders the text in its own way.
        text = Replace(Cast(column, TextField()), Value(" "), Value(""), output_field=TextField())
        documents = documents.alias(
            **{f"rows_{pk}": Replace(text, Value("}"), Value(","), output_field=TextField())}
        )
        found |= Q(**{f"rows_{pk}__contains": f'"label":{pk},'})
    return documents.filter(found, final__isnull=False)


def _with_meta(documents: QuerySet[Document], condition: str) -> QuerySet[Document]:
    key, equals, value = (part.strip() for part in condition.replace("＝", "=").partition("="))
    if not key or not equals:
        raise Refused("bad_filter", _("Write the metadata filter as key=value.")).at(field="meta")
    return with_metadata(documents, {key: value})


def narrowed(project: Project, documents: QuerySet[Document], selection: Selection) -> QuerySet[Document]:
    """Keep the documents that a selection matches."""
    if selection.ids:
        documents = documents.filter(id__in=selection.ids)
    if selection.q:
        documents = documents.filter(_containing(selection.q))
    if status := selection.status:
        documents = documents.filter(
            status__in=[status, Status.QUEUED] if status == Status.UNLABELLED else [status]
        )
    if selection.label:
        documents = _with_label(project, documents, selection.label).exclude(id__in=selection.withheld)
    if name := selection.annotator:
        theirs = Annotation.objects.filter(
            Q(author__username=name) | Q(author_name=name), document=OuterRef("pk")
        )
        documents = documents.filter(Exists(theirs))
    if selection.batch is not None:
        documents = documents.filter(
            id__in=Document.objects.filter(tasks__batch=selection.batch).values("id")
        )
    return _with_meta(documents, selection.meta) if selection.meta else documents


def selected(project: Project, selection: Selection) -> QuerySet[Document]:
    """Select the visible documents that a selection matches."""
    return narrowed(project, visible(project), selection)


def _hits(project: Project, selection: Selection, after: int, count: int) -> Iterator[int]:
    others = selected(project, replace(selection, q="")).values_list("id", flat=True)
    wording = _containing(selection.q)
    for is_run, ranges in groupby(stretches(project, selection.q, after), lambda stretch: stretch[2]):
        for part in chunks(ranges, _RUNS_A_QUERY if is_run else 1):
            within = reduce(or_, (Q(id__range=(first, last or 2**62)) for first, last, _run in part))
            if not is_run:
                # Most gaps are other projects' documents. Counted by the index, they are never read.
                if Document.objects.filter(within, project=project).count():
                    yield from others.filter(within, wording).order_by("id")[:count]
            # By id alone first: given the project too, a planner may read all of its documents.
            elif ids := sorted(Document.objects.filter(within, wording).values_list("id", flat=True)):
                for some in chunks(ids, 200):
                    yield from sorted(others.filter(id__in=some))


def first_ids(project: Project, selection: Selection, *, after: int, count: int) -> list[int]:
    """List the next matches, in the order of import."""
    if selection.q:
        return list(islice(_hits(project, selection, after, count), count))
    return list(
        selected(project, selection).filter(id__gt=after).order_by("id").values_list("id", flat=True)[:count]
    )
