"""Other names for a file's labels."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace

from extraction.errors import gettext_noop
from extraction.formats.losses import detailed
from extraction.spans import Answer, Example, Relation, Span
from extraction.text import fold

_ = gettext_noop
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\ufffe\uffff]")


def with_changes(
    example: Example, entity: Callable[[Span], Span | None], name: Callable[[str, str], str]
) -> Example:
    """Change an example's answers.

    With every author's answer changed. An entity that goes takes its relations with it.
    `name` gives a relation's or a category's new label from its kind and its old one, or nothing to drop it.
    """

    def change(answer: Answer) -> Answer:
        spans: dict[Span, int] = {}
        changed = enumerate(map(entity, answer.entities))
        places = {number: spans.setdefault(span, len(spans)) for number, span in changed if span is not None}
        links = [
            Relation(places[link.head], places[link.tail], label, link.confidence)
            for link in answer.relations
            if link.head in places and link.tail in places and (label := name("relation", link.label))
        ]
        categories = dict.fromkeys(
            replace(each, label=label)
            for each in answer.categories
            if (label := name("category", each.label))
        )
        return Answer(list(spans), list(dict.fromkeys(links)), answer.author, list(categories) or ())

    final, own = change(example.answer), tuple(map(change, example.annotations))
    return replace(example.with_answer(final), annotations=own)


def relabel(example: Example, names: Mapping[str, str], notes: Counter[str]) -> Example:
    """Give labels other names. One named "" is ignored, and so unknown in this text."""

    def renamed(span: Span) -> Span | None:
        return replace(span, label=name) if (name := names.get(span.label, span.label)) else None

    result = with_changes(example, renamed, lambda _kind, label: names.get(label, label))
    ignored = {name for name, new in names.items() if not new}.difference(names.values())
    result.unknown_labels = frozenset(names.get(name) or name for name in example.unknown_labels) | ignored
    left_out = len(example.entities) + len(example.relations) - len(result.entities) - len(result.relations)
    notes[_("Entities and relations left out, as their labels are ignored or merged")] += left_out
    notes[_("Categories left out, as they are ignored or merged")] += len(example.categories) - len(
        result.categories
    )
    return result


def printable(examples: Iterable[Example], lost: Counter[str]) -> Iterator[Example]:
    """Put _ for the control characters and line breaks in labels, which neither XML nor a tag can hold."""

    def plain(name: str) -> str:
        return _UNPRINTABLE.sub("_", name)

    def entity(span: Span) -> Span:
        return replace(
            span, label=plain(span.label), attributes={plain(k): plain(v) for k, v in span.attributes.items()}
        )

    for example in examples:
        names = [link.label for link in example.relations] + [each.label for each in example.categories]
        for span in example.entities:
            names += (span.label, *span.attributes, *span.attributes.values())
        if _UNPRINTABLE.search("".join(names)):
            lost[_("Documents with a label that has _ in place of a control character")] += 1
            example = with_changes(example, entity, lambda _kind, name: plain(name))
        yield example


def labels_in(*answers: Answer | Example) -> list[tuple[str, str]]:
    """List the kind and the label of every mark in these answers."""
    used = []
    for answer in answers:
        used += [("entity", span.label) for span in answer.entities]
        if answer.relations or answer.categories:
            used += [("relation", link.label) for link in answer.relations]
            used += [("category", each.label) for each in answer.categories]
    return used


class Spelling:
    """Labels that differ only in case, width or blanks are one label, unless both are known beforehand.

    A label is its kind and its name. One that was renamed or merged is read as its heir.
    """

    def __init__(
        self, known: Iterable[tuple[str, str]], heirs: Mapping[tuple[str, str], str] | None = None
    ) -> None:
        self._names = {(kind, name): name for kind, name in known}
        self._first = {(kind, self._bare(name)): name for kind, name in reversed(self._names)}
        self._heirs = {label: heir for label, heir in (heirs or {}).items() if label not in self._names}
        self._names |= self._heirs
        self._first = {
            (kind, self._bare(old)): heir for (kind, old), heir in self._heirs.items()
        } | self._first
        self._right: set[tuple[str, str]] = set()  # met before, and spelled as they should be
        self._renamed = {old: heir for (_kind, old), heir in self._heirs.items()}

    @staticmethod
    def _bare(name: str) -> str:
        return "".join(fold(name).split())

    def _name(self, kind: str, written: str) -> str:
        if (kind, written) not in self._names:
            self._names[kind, written] = self._first.setdefault((kind, self._bare(written)), written.strip())
        return self._names[kind, written]

    def unify(self, example: Example, notes: Counter[str]) -> Example:
        """Give an example's labels their known spelling."""
        if example.unknown_labels:
            example.unknown_labels |= {self._renamed.get(name, name) for name in example.unknown_labels}
        used = labels_in(example, *example.annotations)
        if self._right.issuperset(used):
            return example
        self._right.update(label for label in used if self._name(*label) == label[1])
        if not (odd := [label for label in used if label not in self._right]):
            return example
        alike = _("Labels read as one that differs only in case or blanks; to keep both, create both first")
        merged = _("Labels read as the one that they were renamed to or merged into")
        for label in odd:
            notes[
                detailed(merged if label in self._heirs else alike, f"“{label[1]}” → “{self._name(*label)}”")
            ] += 1
        return with_changes(
            example,
            lambda span: replace(span, label=self._name("entity", span.label)),
            self._name,
        )
