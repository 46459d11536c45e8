"""The labels and attributes that an import brings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Annotation, Import, SpanAnswer
from annotator.projects.labels import LabelSet, check_room, label_set, retire_label, save_label
from annotator.projects.models import Label, Project
from annotator.workflow.models import Assignment
from extraction.errors import Refused
from extraction.formats.losses import detailed


def reserve_labels(project: Project, names: Iterable[tuple[str, str]]) -> tuple[list[Label], LabelSet]:
    """Make an import's new labels.

    Rows need label ids, but a failed import must leave no label behind. So new ones start inactive.
    """
    project.refresh_from_db()
    known = label_set(project)
    missing = [name for name in names if name not in known.ids]
    check_room(len(known.ids) + len(missing))
    reserved = [
        Label.objects.create(project=project, kind=kind, name=name, active=False) for kind, name in missing
    ]
    as_if_active = [Label(pk=label.pk, kind=label.kind, name=label.name) for label in reserved]
    return reserved, LabelSet(known.entities + known.relations + as_if_active)


def activate_labels(project: Project, reserved: Iterable[Label]) -> None:
    """Call it in a transaction."""
    project.lock()
    for label in (label for label in reserved if not label.active and not label.merged_into_id):
        if made_meanwhile := project.labels.filter(active=True, kind=label.kind, name=label.name).first():
            label.merged_into = made_meanwhile
            label.save()
            project.restamp()
        else:
            save_label(label)


def _used_since(origin: Import) -> set[int]:
    """The labels that people's work, rules and other labels refer to. Only what came after the import is read."""
    project, since = origin.project, {"document__project": origin.project_id, "created__gte": origin.created}
    drafts = Assignment.objects.filter(
        task__project=project, started__gte=origin.created, draft__isnull=False
    )
    revisions = Annotation.objects.filter(author__isnull=False, **since)
    answers: Iterable[Any] = chain(
        revisions.values("entities", "relations").iterator(),
        SpanAnswer.objects.filter(**since).values("entities").iterator(),
        drafts.values_list("draft", flat=True).iterator(),
    )
    used = {
        row["label"] for each in answers for part in ("entities", "relations") for row in each.get(part, ())
    }
    for label in project.labels.all():
        used.update([label.merged_into_id, *label.heads, *label.tails])
    return used | set(project.rules.values_list("label", flat=True))


@transaction.atomic
def take_back_labels(undone: Import) -> None:
    """Retire the labels that an undone import created, unless someone has described or used them, or a later import
    may have.
    """
    project = undone.project
    project.lock()
    names = ((undone.job and undone.job.result) or {}).get("labels_created")
    if names and not project.imports.filter(pk__gt=undone.pk, published=True).exists():
        made = project.labels.filter(active=True, name__in=names, description="")
        for label in made.exclude(pk__in=_used_since(undone) - {None}):
            retire_label(label)


def add_attributes(
    project: Project, found: Mapping[str, Mapping[str, Iterable[str]]], notes: Counter[str]
) -> None:
    """Give labels the attributes that a file used. So that the editor offers them, and a submit may keep them."""
    for label in project.labels.filter(active=True, kind=Label.Kind.ENTITY, name__in=list(found)):
        label.project = project
        attributes = {attribute["name"]: dict(attribute) for attribute in label.attributes}
        for name, choices in found[label.name].items():
            attribute = attributes.setdefault(name, {"name": name, "choices": [], "default": "", "key": ""})
            attribute["choices"] = list(dict.fromkeys([*attribute["choices"], *choices]))
        try:
            save_label(label, attributes=list(attributes.values()))
        except Refused:
            message = _("Labels with too many attributes or values for the editor; their entities keep them")
            notes[detailed(message, label.name)] += 1
