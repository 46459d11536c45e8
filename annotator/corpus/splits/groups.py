"""Which documents share a split: copies, the passages of one text, and those with one value of `group_key`."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django.db.models import Q, QuerySet, TextField, Value
from django.db.models.functions import Coalesce
from django.db.models.lookups import In

from annotator.corpus.metadata import MetaValue, value_as_text
from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.projects.models import Project
from extraction.text import fingerprint


def in_a_group_with(project: Project, documents: QuerySet[Document]) -> Q:
    """Match the documents that have the same parent, or the same value of `group_key`, as one of these."""
    related = Q(parent__in=documents.exclude(parent=None).values("parent"))
    if key := project.options.group_key:
        group = Coalesce(MetaValue(key), Value(""), output_field=TextField())
        related |= Q(In(group, documents.annotate(group=group).exclude(group="").values("group")))
    return related


def _any_grouped(project: Project, documents: QuerySet[Document]) -> bool:
    return bool(project.options.group_key) or documents.exclude(parent=None).exists()


def relatives(project: Project, documents: QuerySet[Document]) -> QuerySet[Document]:
    """Select these documents, their copies and their groups."""
    related = Q(fingerprint__in=documents.values("fingerprint"))
    if _any_grouped(project, documents):  # or else the index on fingerprints is enough
        related |= in_a_group_with(project, documents)
    return Document.objects.filter(related, project=project)


def group_mark(project: Project, meta: Mapping[str, Any], parent: int | None = None) -> int | None:
    """Hash the name of a document's group. None outside any group."""
    key = project.options.group_key
    name = (key and value_as_text(meta.get(key))) or str(parent or "")
    return fingerprint(name) if name else None


def groups_of(project: Project, ids: Sequence[int]) -> list[list[Document]]:
    """Load the whole group of each of these (a few hundred at most), once, in their order. A lone document is one."""
    given = Document.objects.filter(pk__in=ids)
    related = (
        published(project).filter(in_a_group_with(project, given)) if _any_grouped(project, given) else given
    )
    groups: defaultdict[object, list[Document]] = defaultdict(list)
    names = {}
    for document in dict.fromkeys([*given.defer("text"), *related.defer("text").order_by("id")]):
        mark = group_mark(project, document.meta, document.parent_id)
        names[document.pk] = ("alone", document.pk) if mark is None else mark
        groups[names[document.pk]].append(document)
    return [groups[name] for name in dict.fromkeys(names[pk] for pk in ids)]
