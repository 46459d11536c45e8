"""Reading a project's labels, and going between their names and the ids that rows hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from typing import Any, NamedTuple
from uuid import UUID

from django.utils.translation import gettext_noop as _

from annotator.projects.models import Label, Project
from extraction.errors import Refused
from extraction.records import dump_answer
from extraction.spans import Answer, Category, Relation, Span

Rows = list[dict[str, Any]]  # entities, relations or categories as stored: each with its label's id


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
