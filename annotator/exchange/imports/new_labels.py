"""The labels and attributes that an import brings."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Annotation, Import, SpanAnswer
from annotator.projects.label_changes import retire_label, save_label, save_labels
from annotator.projects.label_checks import check_room
from annotator.projects.labels import LabelSet, Marks, label_set
from annotator.projects.models import Label, Project
from annotator.workflow.models import Assignment
from extraction.errors import Refused
from extraction.formats.events import is_named_like_a_code
from extraction.formats.losses import detailed
from extraction.formats.preparing.relabelling import labels_in
from extraction.records import MAX_LABEL
from extraction.spans import Answer

MAX_VALUES = 1000  # that are collected of one attribute
MAX_CHOICES = 100  # with more values, a new attribute is a text
_FEW_VALUES = 20  # from so many, it is one too if most occur only once


class FoundLabels:
    """What a file's answers use."""

    def __init__(self) -> None:
        self.labels: dict[tuple[str, str], None] = {}  # kind and name, in the order of the file
        self.values: dict[str, Counter[str]] = defaultdict(Counter)  # by attribute
        self.attributes: dict[str, dict[str, dict[str, None]]] = defaultdict(dict)  # by label, then attribute
        self.together: set[tuple[str, ...]] = set()  # categories that one document has

    def see(self, answer: Answer) -> None:
        """Take one more answer into account."""
        self.labels.update(dict.fromkeys(labels_in(answer)))
        if answer.categories[1:] and len(self.together) < MAX_VALUES:
            self.together.add(tuple(category.label for category in answer.categories))
        for span in (span for span in answer.entities if span.attributes):
            for name, value in span.attributes.items() if len(self.values) < MAX_VALUES else ():
                own = self.attributes[span.label].setdefault(name, {})
                if value in self.values[name] or len(self.values[name]) < MAX_VALUES:
                    self.values[name][value] += 1
                    own[value] = None

    def unsaid(self, labels: LabelSet) -> frozenset[str]:
        """Name the labels that the file says nothing of: categories if it has none, and the rest if it has only those."""
        kinds = {kind for kind, _name in self.labels}
        if kinds == {"category"}:
            return frozenset(label.name for label in labels.entities + labels.relations)
        return frozenset(() if "category" in kinds else (label.name for label in labels.categories))

    def kind_of(self, attribute: str) -> str:
        """Choose the kind of a new attribute from its name and its values."""
        values = self.values[attribute]
        if is_named_like_a_code(attribute):
            return "code"
        varied = len(values) >= _FEW_VALUES and len(values) * 2 > values.total()
        return "text" if varied or len(values) > MAX_CHOICES else "choice"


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
    return reserved, LabelSet(known.active + as_if_active)


def activate_labels(project: Project, reserved: Iterable[Label]) -> None:
    """Call it in a transaction."""
    project.lock()
    new = []
    for label in (label for label in reserved if not label.active and not label.merged_into_id):
        if made_meanwhile := project.labels.filter(active=True, kind=label.kind, name=label.name).first():
            label.merged_into = made_meanwhile
            label.save()
            project.restamp()
        else:
            new.append(label)
    if new:
        save_labels(project, [(label, {}) for label in new])


def _used_since(origin: Import) -> set[int]:
    """The labels that people's work, rules and other labels refer to. Only what came after the import is read."""
    project, since = origin.project, {"document__project": origin.project_id, "created__gte": origin.created}
    drafts = Assignment.objects.filter(
        task__project=project, started__gte=origin.created, draft__isnull=False
    )
    revisions = Annotation.objects.filter(author__isnull=False, **since)
    answers: Iterable[Any] = chain(
        revisions.values(*Marks._fields).iterator(),
        SpanAnswer.objects.filter(**since).values("entities").iterator(),
        drafts.values_list("draft", flat=True).iterator(),
    )
    used = {row["label"] for each in answers for part in Marks._fields for row in each.get(part, ())}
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


def group_categories(
    project: Project, made: Iterable[Label], found: FoundLabels, groups: Mapping[str, str]
) -> None:
    """Put an import's new categories beside those that answer the same question, or in a group named after it."""
    labels = label_set(project)
    new = {label.pk for label in made}
    questions: dict[str, list[Label]] = defaultdict(list)
    for label in labels.categories:
        if ("category", label.name) in found.labels:
            questions[groups.get(label.name, "")].append(label)
    for question, own in questions.items():
        known = {label.group for label in own if label.pk not in new}
        group = known.pop() if len(known) == 1 else question.strip()[:MAX_LABEL]
        names = {label.name for label in own}
        several = any(len(names.intersection(some)) > 1 for some in found.together)
        changes = {"group": group} | ({"multiple": True} if several else {})
        if group and (fresh := project.labels.filter(pk__in=[label.pk for label in own if label.pk in new])):
            save_labels(project, [(label, changes) for label in fresh])


def add_attributes(project: Project, found: FoundLabels, notes: Counter[str]) -> None:
    """Give labels the attributes that a file used. So that the editor offers them, and a submit may keep them."""
    defined = {each["name"]: each for label in label_set(project).entities for each in label.attributes}
    for label in project.labels.filter(active=True, kind=Label.Kind.ENTITY, name__in=list(found.attributes)):
        label.project = project
        attributes = {attribute["name"]: dict(attribute) for attribute in label.attributes}
        for name, values in found.attributes[label.name].items():
            kind = defined[name]["kind"] if name in defined else found.kind_of(name)
            attribute = attributes.setdefault(name, {"name": name, "kind": kind, "choices": []})
            attribute["choices"] = list(dict.fromkeys([*attribute["choices"], *values]))
        try:
            save_label(label, attributes=list(attributes.values()))
        except Refused:
            message = _("Labels with too many attributes or values for the editor; their entities keep them")
            notes[detailed(message, label.name)] += 1
