"""Other names for a file's labels."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace

from extraction.errors import gettext_noop
from extraction.formats.losses import detailed
from extraction.spans import Answer, Example, Relation, Span
from extraction.text import fold

_ = gettext_noop


def with_changes(
    example: Example, entity: Callable[[Span], Span | None], relation: Callable[[str], str]
) -> Example:
    """Change an example's answers.

    With every author's answer changed. An entity that goes takes its relations with it.
    """

    def change(answer: Answer) -> Answer:
        spans: dict[Span, int] = {}
        changed = enumerate(map(entity, answer.entities))
        places = {number: spans.setdefault(span, len(spans)) for number, span in changed if span is not None}
        links = [
            Relation(places[link.head], places[link.tail], label, link.confidence)
            for link in answer.relations
            if link.head in places and link.tail in places and (label := relation(link.label))
        ]
        return Answer(list(spans), list(dict.fromkeys(links)), answer.author)

    final, own = change(example.answer), tuple(map(change, example.annotations))
    return replace(example, entities=final.entities, relations=final.relations, annotations=own)


def relabel(example: Example, names: Mapping[str, str], notes: Counter[str]) -> Example:
    """Give labels other names. One named "" is ignored, and so unknown in this text."""

    def renamed(span: Span) -> Span | None:
        return replace(span, label=name) if (name := names.get(span.label, span.label)) else None

    result = with_changes(example, renamed, lambda label: names.get(label, label))
    ignored = {name for name, new in names.items() if not new}.difference(names.values())
    result.unknown_labels = frozenset(names.get(name) or name for name in example.unknown_labels) | ignored
    left_out = len(example.entities) + len(example.relations) - len(result.entities) - len(result.relations)
    notes[_("Entities and relations left out, as their labels are ignored or merged")] += left_out
    return result


class Spelling:
    """Labels that differ only in case, width or blanks are one label, unless both are known beforehand.

    A label is its kind, "entity" or "relation", and its name.
    """

    def __init__(self, known: Iterable[tuple[str, str]]) -> None:
        self._names = {(kind, name): name for kind, name in known}
        self._first = {(kind, self._bare(name)): name for kind, name in reversed(self._names)}

    @staticmethod
    def _bare(name: str) -> str:
        return "".join(fold(name).split())

    def _name(self, kind: str, written: str) -> str:
        if (kind, written) not in self._names:
            self._names[kind, written] = self._first.setdefault((kind, self._bare(written)), written.strip())
        return self._names[kind, written]

    def unify(self, example: Example, notes: Counter[str]) -> Example:
        """Give an example's labels their known spelling."""
        answers: tuple[Example | Answer, ...] = (example, *example.annotations)
        used = [("entity", span.label) for answer in answers for span in answer.entities]
        used += [("relation", link.label) for answer in answers for link in answer.relations]
        if not (odd := [label for label in used if self._name(*label) != label[1]]):
            return example
        message = _("Labels read as one that differs only in case or blanks; to keep both, create both first")
        notes.update(detailed(message, f"“{name}” → “{self._name(kind, name)}”") for kind, name in odd)
        return with_changes(
            example,
            lambda span: replace(span, label=self._name("entity", span.label)),
            lambda label: self._name("relation", label),
        )
