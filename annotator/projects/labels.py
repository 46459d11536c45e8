"""A project's labels: changing them, and going between their names and the ids that rows hold."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.projects.attributes import checked_attributes
from annotator.projects.models import Label, Project
from extraction.errors import Refused
from extraction.records import check_name, dump_answer
from extraction.spans import Answer, Relation, Span

Rows = list[dict[str, Any]]  # entities or relations as stored: as in a record, but with label ids

MAX_LABELS = 2000
MAX_DESCRIPTION = 10_000  # characters of a definition, a list of examples, or a project's description
DEFAULT_KEYS = "123456789"
COMMAND_KEYS = "abghnqrsy?/[]"  # the editor's own; frontend/src/editor/input/keys.ts has the same list
# Far apart in hue, and dark enough to carry white text.
COLORS = [
    "#1f6fb2",
    "#c2410c",
    "#15803d",
    "#7e3fb8",
    "#b4236b",
    "#0f766e",
    "#8a6100",
    "#4f46e5",
    "#b91c1c",
    "#52606d",
]


class LabelSet:
    def __init__(self, labels: Sequence[Label]) -> None:
        self.entities = [label for label in labels if label.active and label.kind == Label.Kind.ENTITY]
        self.relations = [label for label in labels if label.active and label.kind == Label.Kind.RELATION]
        self.ids = {(label.kind, label.name): label.pk for label in labels if label.active}
        self.by_id = by_id = {label.pk: label for label in labels}
        self.names: dict[int, str] = {}  # a merged label has its heir's name, a deleted one none
        for label in labels:
            heir = label
            while heir.merged_into_id:
                heir = by_id[heir.merged_into_id]
            if heir.active:
                self.names[label.pk] = heir.name

    def id_of(self, name: str, kind: str = Label.Kind.ENTITY) -> int:
        """Find an active label's id by its name, or refuse."""
        if (kind, name) not in self.ids:
            known = ", ".join([known for of, known in self.ids if of == kind][:30])
            message = _("This project has no label “%(name)s”. Its labels are: %(known)s.")
            raise Refused("unknown_label", message, name=name, known=known).at(field="label")
        return self.ids[kind, name]

    def named(self, name: str, kind: str = Label.Kind.ENTITY) -> Label:
        """Find an active label by its name, or refuse."""
        return self.by_id[self.id_of(name, kind)]

    def names_of(self, ids: Iterable[int]) -> list[str]:
        """Give today's names for these ids, without deleted ones."""
        return list(dict.fromkeys(self.names[pk] for pk in ids if pk in self.names))

    def pack(self, answer: Answer) -> tuple[Rows, Rows]:
        """Write an answer as rows with label ids."""
        record = dump_answer(answer)
        for kind, rows in (
            (Label.Kind.ENTITY, record["entities"]),
            (Label.Kind.RELATION, record["relations"]),
        ):
            for row in rows:
                row["label"] = self.id_of(row["label"], kind)
        return record["entities"], record["relations"]

    def unpack(self, entities: Rows, relations: Rows, author: str = "") -> Answer:
        """Read stored rows as an answer, leaving out what has a deleted label, and relations to it."""
        spans: dict[Span, int] = {}
        places = {}
        for index, row in enumerate(entities):
            if name := self.names.get(row["label"]):
                span = Span(
                    row["start"],
                    row["end"],
                    name,
                    row.get("confidence"),
                    row.get("source", ""),
                    row.get("attributes", {}),
                )
                places[index] = spans.setdefault(span, len(spans))
        links = [
            Relation(
                places[row["head"]], places[row["tail"]], self.names[row["label"]], row.get("confidence")
            )
            for row in relations
            if row["label"] in self.names and row["head"] in places and row["tail"] in places
        ]
        return Answer(list(spans), list(dict.fromkeys(links)), author)

    def covered(self, unknown: Iterable[str] = ()) -> list[int]:
        """List the labels that an annotation made now has looked for."""
        return [pk for (_kind, name), pk in self.ids.items() if name not in unknown]

    def unknown(self, covered: Iterable[int]) -> frozenset[str]:
        """Name the labels that an annotation has not looked for."""
        return frozenset(name for _kind, name in self.ids).difference(map(self.names.get, covered))


@lru_cache(maxsize=64)
def _label_set(project_id: int, stamp: UUID) -> LabelSet:
    return LabelSet(list(Label.objects.filter(project=project_id).order_by("id")))


def label_set(project: Project) -> LabelSet:
    """Give a project's labels as they are now."""
    return _label_set(project.pk, project.stamp)


@lru_cache(maxsize=4096)
def initials(name: str) -> str:
    """Spell a name's pinyin initials. For the palette: 机构 is found by jg."""
    if name.isascii():
        return ""
    from pypinyin import Style, lazy_pinyin  # its tables are slow to load

    return "".join(lazy_pinyin(name, style=Style.FIRST_LETTER)).lower()


def allowed_pairs(project: Project) -> dict[str, list[tuple[str, str]]]:
    """List, for each relation label that limits its ends: the labels of head and tail that it allows."""
    labels = label_set(project)
    every = [label.name for label in labels.entities]
    return {
        label.name: list(
            product(labels.names_of(label.heads) or every, labels.names_of(label.tails) or every)
        )
        for label in labels.relations
        if label.heads or label.tails
    }


def check_description(text: str, field: str) -> str:
    """Refuse a description past the limit: every annotation page carries those of all labels."""
    if len(text) > MAX_DESCRIPTION:
        raise Refused("too_long", _("Keep it under %(limit)s characters."), limit=MAX_DESCRIPTION).at(
            field=field
        )
    return text


def _check(label: Label) -> None:
    others = Label.objects.filter(project=label.project, active=True).exclude(pk=label.pk)
    check_name(label.name, "name")
    if others.filter(kind=label.kind, name=label.name).exists():
        raise Refused("name_taken", _("There is already a label named %(name)s."), name=label.name).at(
            field="name"
        )
    if not re.fullmatch("#[0-9a-fA-F]{6}", label.color):
        raise Refused("bad_color", _("Write a colour like #1f6fb2.")).at(field="color")
    if label.group:
        check_name(label.group, "group")
    label.attributes = checked_attributes(label.attributes)
    own = [attribute["key"] for attribute in label.attributes if attribute["key"]]
    if not (label.key or own):
        return
    rows = list(others.values_list("name", "key", "attributes"))
    holders = {key: name for name, key, _attributes in rows}
    # Labels may share an attribute's key, since it acts on one entity at a time.
    for key in own:
        _check_key(key, holders | {label.key: label.name}, "attributes")
    if label.key:
        shared = {each["key"]: name for name, _key, attributes in rows for each in attributes}
        _check_key(label.key, holders | shared, "key")


def _check_key(key: str, holders: dict[str, str], field: str) -> None:
    if key in COMMAND_KEYS:
        raise Refused("key_taken", _("The key %(key)s is a command of the editor."), key=key).at(field=field)
    if not re.fullmatch("[0-9a-z]", key):
        raise Refused("bad_key", _("A key is one digit or one letter from a to z.")).at(field=field)
    if key in holders:
        message = _("The key %(key)s belongs to the label %(name)s.")
        raise Refused("key_taken", message, key=key, name=holders[key]).at(field=field)


def check_room(count: int) -> None:
    """Refuse more labels than a project may have."""
    if count > MAX_LABELS:
        raise Refused("too_many_labels", _("A project may have %(limit)s labels."), limit=MAX_LABELS)


@transaction.atomic
def save_label(label: Label, **changes: Any) -> Label:
    """Make or change a label. One that becomes active gets the next colour and key unless given others.

    `heads` and `tails` are given as names.
    """
    label.project.lock()
    if label.pk is None or not label.active:
        rows = list(label.project.labels.filter(active=True).values_list("key", "attributes"))
        keys = {key for key, _attributes in rows} | {each["key"] for _key, some in rows for each in some}
        check_room(len(rows) + 1)
        label.active, label.color = True, COLORS[len(rows) % len(COLORS)]
        if label.kind == Label.Kind.ENTITY:
            label.key = next((key for key in DEFAULT_KEYS if key not in keys), "")
    for name, value in changes.items():
        if name in ("description", "examples"):
            check_description(value, name)
        if name in ("heads", "tails"):
            value = [label_set(label.project).id_of(each) for each in value]
        setattr(label, name, value.lower() if name == "key" else value)
    _check(label)
    label.save()
    label.project.restamp()
    return label


def add_label(*, project: Project, name: str, kind: str = Label.Kind.ENTITY, **details: Any) -> Label:
    """Add a label."""
    return save_label(Label(project=project, kind=kind, name=name), **details)


@transaction.atomic
def add_labels_named(project: Project, names: Iterable[str], kind: str) -> None:
    """Add several labels, or none if one is refused."""
    for name in names:
        add_label(project=project, name=name, kind=kind)


@transaction.atomic
def retire_label(label: Label, *, merge_into: Label | None = None) -> None:
    """Delete or merge a label. Callers first show what uses it."""
    label.project.lock()
    if merge_into:
        merge_into.refresh_from_db()
        if merge_into == label or not merge_into.active or merge_into.kind != label.kind:
            raise Refused("bad_merge", _("Merge into another label of the same kind.")).at(field="merge_into")
    label.active, label.merged_into = False, merge_into
    label.save(update_fields=["active", "merged_into"])
    label.project.restamp()
