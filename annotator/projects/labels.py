"""A project's labels: changing them, and going between their names and the ids that rows hold."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.projects.label_checks import check_description, check_labels, check_room, taken_keys
from annotator.projects.models import Label, Project
from extraction.errors import Refused
from extraction.records import dump_answer
from extraction.spans import Answer, Category, Relation, Span

Rows = list[dict[str, Any]]  # entities, relations or categories as stored: each with its label's id

DEFAULT_KEYS = "123456789"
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


class Marks(NamedTuple):
    """An answer as it is stored, under the names of its columns."""

    entities: Rows
    relations: Rows
    categories: Rows

    @property
    def label_ids(self) -> set[int]:
        return {row["label"] for rows in self for row in rows}


@dataclass(frozen=True)
class Group:
    """Categories that answer one question about a document. Those with no group are in one with no name."""

    names: list[str]
    multiple: bool
    required: bool


class LabelSet:
    def __init__(self, labels: Sequence[Label]) -> None:
        self.entities = [label for label in labels if label.active and label.kind == Label.Kind.ENTITY]
        self.relations = [label for label in labels if label.active and label.kind == Label.Kind.RELATION]
        self.categories = [label for label in labels if label.active and label.kind == Label.Kind.CATEGORY]
        self.active = self.entities + self.relations + self.categories
        self.groups: dict[str, Group] = {}
        for label in self.categories:
            group = self.groups.setdefault(label.group, Group([], label.multiple, label.required))
            group.names.append(label.name)
        self.ids = {(label.kind, label.name): label.pk for label in labels if label.active}
        self.by_id = by_id = {label.pk: label for label in labels}
        self.names: dict[int, str] = {}  # a merged label has its heir's name, a deleted one none
        for label in labels:
            heir = label
            while heir.merged_into_id:
                heir = by_id[heir.merged_into_id]
            if heir.active:
                self.names[label.pk] = heir.name
        self._heirs = {
            (label.kind, former): self.names[label.pk]
            for label in labels
            if label.pk in self.names
            for former in (*label.former_names, label.name)
        }

    def current_name(self, kind: str, name: str) -> str:
        """Give today's name of a label that has been renamed or merged. Any other name stays."""
        return name if (kind, name) in self.ids else self._heirs.get((kind, name), name)

    def rivals(self) -> dict[str, str]:
        """Give, for each category whose group allows only one, that group's name."""
        return {label.name: label.group for label in self.categories if not label.multiple}

    def with_rivals(self, names: Iterable[str]) -> frozenset[str]:
        """Add to these labels the categories that one of them rules out."""
        rivals, given = self.rivals(), frozenset(names)
        groups = {rivals[name] for name in given if name in rivals}
        return given.union(name for name, group in rivals.items() if group in groups)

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

    def pack(self, answer: Answer) -> Marks:
        """Write an answer as rows with label ids."""
        record = dump_answer(answer)
        categories: Rows = [
            {"label": each.label} | ({} if each.confidence is None else {"confidence": each.confidence})
            for each in answer.categories
        ]
        marks = Marks(record["entities"], record["relations"], categories)
        for kind, rows in zip(("entity", "relation", "category"), marks, strict=True):
            for row in rows:
                row["label"] = self.id_of(row["label"], kind)
        return marks

    def unpack(
        self, entities: Rows, relations: Rows, categories: Rows | None = None, author: str = ""
    ) -> Answer:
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
                    row.get("attribute_confidence", {}),
                )
                places[index] = spans.setdefault(span, len(spans))
        links = [
            Relation(
                places[row["head"]], places[row["tail"]], self.names[row["label"]], row.get("confidence")
            )
            for row in relations
            if row["label"] in self.names and row["head"] in places and row["tail"] in places
        ]
        kinds = dict.fromkeys(
            Category(self.names[row["label"]], row.get("confidence"))
            for row in categories or ()
            if row["label"] in self.names
        )
        return Answer(list(spans), list(dict.fromkeys(links)), author, list(kinds) or ())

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


def _enlist(label: Label, others: Sequence[Label], keys: set[str]) -> None:
    """Give a label that becomes active the next colour, and the next key."""
    label.active, label.color = True, COLORS[len(others) % len(COLORS)]
    if label.kind != Label.Kind.RELATION:
        label.key = next((key for key in DEFAULT_KEYS if key not in keys), "")
        keys.add(label.key)


def _join_group(label: Label, labels: Sequence[Label], changes: Mapping[str, Any], *, joins: bool) -> None:
    """Keep one group's categories alike. A new group allows one of them, and those in none allow several."""
    mates = [o for o in labels if o is not label and (o.kind, o.group) == (label.kind, label.group)]
    for name, unset in (("multiple", not label.group), ("required", False)):
        if name in changes:
            for mate in mates:
                setattr(mate, name, changes[name])
        elif joins:
            setattr(label, name, getattr(mates[0], name) if mates else unset)


def _apply(label: Label, changes: Mapping[str, Any]) -> None:
    if label.pk and label.name and changes.get("name", label.name) != label.name:
        label.former_names = [*dict.fromkeys([*label.former_names, label.name])]
    for name, value in changes.items():
        if name in ("description", "examples"):
            check_description(value, name)
        if name not in ("heads", "tails"):
            setattr(label, name, value.lower() if name == "key" else value)


def _state(label: Label) -> list[Any]:
    return [getattr(label, field.attname) for field in Label._meta.concrete_fields]


@transaction.atomic
def save_labels(project: Project, changed: Sequence[tuple[Label, Mapping[str, Any]]]) -> None:
    """Make or change labels together, so that two may swap their keys or their names.

    One that becomes active gets the next colour and key unless given others. `heads` and `tails` are given as names.
    """
    project.lock()
    current = list(project.labels.filter(active=True).order_by("id"))
    before, own = {label.pk: _state(label) for label in current}, {label.pk: label for label, _c in changed}
    labels = [own.get(label.pk, label) for label in current]
    check_room(len(labels) + sum(label.pk not in before for label, _changes in changed))
    keys = taken_keys(labels) | {changes.get("key", "").lower() for _label, changes in changed}
    keys |= {each.get("key", "") for _label, changes in changed for each in changes.get("attributes", ())}
    for label, changes in changed:
        new, group = label.pk not in before, label.group
        if new:
            _enlist(label, labels, keys)
            labels.append(label)
        _apply(label, changes)
        if label.kind == Label.Kind.CATEGORY:
            _join_group(label, labels, changes, joins=new or label.group != group)
    check_labels(labels, [label for label, _changes in changed])
    stale = [label for label in labels if _state(label) != before.get(label.pk)]
    # Out of the way first, or a swap would break the constraint on names halfway.
    Label.objects.filter(pk__in=[label.pk for label in stale if label.pk]).update(active=False)
    for label in stale:
        label.save()
    project.restamp()
    ends = [(label, name, c[name]) for label, c in changed for name in ("heads", "tails") if name in c]
    for label, name, names in ends:  # last, as they may name labels that were made just now
        setattr(label, name, [label_set(project).id_of(each) for each in names])
        label.save(update_fields=[name])
    if ends:
        project.restamp()


def save_label(label: Label, **changes: Any) -> Label:
    """Make or change one label."""
    save_labels(label.project, [(label, changes)])
    return label


def add_label(*, project: Project, name: str, kind: str = Label.Kind.ENTITY, **details: Any) -> Label:
    """Add a label."""
    return save_label(Label(project=project, kind=kind, name=name), **details)


def add_labels_named(project: Project, names: Iterable[str], kind: str, group: str = "") -> None:
    """Add several labels, or none if one is refused."""
    save_labels(project, [(Label(project=project, kind=kind, name=name), {"group": group}) for name in names])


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
