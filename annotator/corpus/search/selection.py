"""Finding documents: by wording, by filters, or by ticking them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import reduce
from itertools import groupby, islice
from operator import or_

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.metadata import with_metadata
from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.index import stretches
from annotator.corpus.search.marks import HasEntity, WantedEntity, has_label
from annotator.corpus.selectors import visible
from annotator.projects.attributes import with_defaults
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.errors import Refused

Status = Document.Status
STATUSES = [Status.UNLABELLED, Status.SUBMITTED, Status.ACCEPTED, Status.EXCLUDED]
_RUNS_A_QUERY = 8


@dataclass(frozen=True)
class Selection:
    q: str = ""
    id: str = ""  # the user's own
    status: str = ""
    review: str = ""
    # These four look at the final revision. The first three are about one and the same entity.
    label: str = ""
    mention: str = ""
    attribute: str = ""  # name=value
    category: str = ""
    annotator: str = ""  # a user's name, or one that an import gave
    batch: int | None = None
    meta: str = ""  # key=value
    ids: Sequence[int] = ()
    withheld: Sequence[int] = ()  # documents whose labels the person who asks must not learn of

    @property
    def reads_answers(self) -> bool:
        return bool(self.label or self.mention or self.attribute or self.category)


def in_any_case(wording: str) -> str:
    """Write a pattern that finds a wording in any case, the same in Python and in PostgreSQL under any locale."""
    parts = []
    for character in wording:
        forms = {character, character.lower(), character.upper(), character.upper().lower(), "ς"}
        same = sorted(form for form in forms if len(form) == 1 and form.upper() == character.upper())
        parts.append(f"[{''.join(same)}]" if len(same) > 1 else re.escape(character))
    return "".join(parts)


def _containing(wording: str) -> Q:
    """Use the quickest lookup that is right: Chinese has no case, and the databases fold only ASCII for sure."""
    cased = "".join(character for character in wording if character.lower() != character.upper())
    if not cased.isascii():
        return Q(text__regex=in_any_case(wording))
    return Q(text__icontains=wording) if cased else Q(text__contains=wording)


def _name_and_value(condition: str, field: str, message: str) -> tuple[str, str]:
    name, equals, value = (part.strip() for part in condition.replace("＝", "=").partition("="))
    if not name or not equals:
        raise Refused("bad_filter", message).at(field=field)
    return name, value


def _label_ids(labels: LabelSet, kind: str, name: str) -> list[int]:
    """List the ids that stand for a label, those of merged ones too. With no name, for any label of the kind."""
    return [pk for pk, known in labels.names.items() if name in ("", known) and labels.by_id[pk].kind == kind]


def _wanted_entity(labels: LabelSet, selection: Selection) -> WantedEntity:
    ids = _label_ids(labels, "entity", selection.label)
    if not selection.attribute:
        return WantedEntity(ids, selection.mention)
    name, value = _name_and_value(
        selection.attribute, "attribute", _("Write the attribute filter as name=value.")
    )
    by_default = [pk for pk in ids if with_defaults(labels.named(labels.names[pk]), {}).get(name) == value]
    return WantedEntity(ids, selection.mention, name, value, by_default)


def _with_answer(project: Project, documents: QuerySet[Document], selection: Selection) -> QuerySet[Document]:
    labels, documents = label_set(project), documents.filter(final__isnull=False)
    if selection.mention or selection.attribute:
        documents = documents.filter(text__contains=selection.mention) if selection.mention else documents
        documents = documents.filter(HasEntity(_wanted_entity(labels, selection)))
    elif name := selection.label:
        documents = documents.filter(
            has_label("final__entities", _label_ids(labels, "entity", name))
            | has_label("final__relations", _label_ids(labels, "relation", name))
        )
    if selection.category:
        documents = documents.filter(
            has_label("final__categories", _label_ids(labels, "category", selection.category))
        )
    return documents.exclude(id__in=selection.withheld)


def narrowed(project: Project, documents: QuerySet[Document], selection: Selection) -> QuerySet[Document]:
    """Keep the documents that a selection matches."""
    if selection.ids:
        documents = documents.filter(id__in=selection.ids)
    if selection.id:  # the id of a long text finds its passages
        named = Document.objects.filter(project=project, key=selection.id).values("id")
        documents = documents.filter(
            id__in=named.union(Document.objects.filter(parent__in=named).values("id"))
        )
    if selection.q:
        documents = documents.filter(_containing(selection.q))
    if status := selection.status:
        documents = documents.filter(
            status__in=[status, Status.QUEUED] if status == Status.UNLABELLED else [status]
        )
    if selection.review:
        documents = documents.filter(review=selection.review)
    if selection.reads_answers:
        documents = _with_answer(project, documents, selection)
    if name := selection.annotator:
        theirs = Annotation.objects.filter(
            Q(author__username=name) | Q(author_name=name), document=OuterRef("pk")
        )
        documents = documents.filter(Exists(theirs))
    if selection.batch is not None:
        documents = documents.filter(
            id__in=Document.objects.filter(tasks__batch=selection.batch).values("id")
        )
    if selection.meta:
        key, value = _name_and_value(selection.meta, "meta", _("Write the metadata filter as key=value."))
        documents = with_metadata(documents, {key: value})
    return documents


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
