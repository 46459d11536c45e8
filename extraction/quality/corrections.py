"""What a checker changed in an answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from extraction.quality.scores import pair_overlapping
from extraction.spans import Answer, Span


@dataclass(frozen=True)
class Change:
    """One error. Another label or edge is one, not a spurious entity and a missed one."""

    kind: str  # boundary, label, attribute, spurious, missed or relation
    before: Span | None  # for a relation, its head
    after: Span | None  # and its tail


@dataclass(frozen=True)
class CategoryChange:
    """One wrong category. Another one of a group that allows only one is one error, not two."""

    before: str | None
    after: str | None


@dataclass(frozen=True)
class Corrections:
    changes: list[Change]
    entities: int  # judged: those of either answer, a corrected one counted once
    relations: int
    category_changes: Sequence[CategoryChange] = ()
    categories: int = 0

    @property
    def relation_errors(self) -> int:
        return sum(change.kind == "relation" for change in self.changes)

    @property
    def errors(self) -> int:
        return len(self.changes) - self.relation_errors


def entity_changes(answer: Answer, corrected: Answer) -> list[Change]:
    """List the entities that were changed, each as one kind of error."""
    before, after = ({span: span for span in each.entities} for each in (answer, corrected))
    changes = [
        Change("attribute", span, after[span])
        for span in before
        if span in after and span.attributes != after[span].attributes
    ]
    removed, added = before.keys() - after.keys(), after.keys() - before.keys()
    by_edges = {(span.start, span.end): span for span in sorted(added)}
    for span in sorted(removed):
        if relabelled := by_edges.pop((span.start, span.end), None):
            changes.append(Change("label", span, relabelled))
            removed.remove(span)
            added.remove(relabelled)
    moved = dict(pair_overlapping(sorted(removed), sorted(added)))
    changes += [Change("boundary", old, new) for old, new in moved.items()]
    changes += [Change("spurious", span, None) for span in sorted(removed - moved.keys())]
    return changes + [Change("missed", None, span) for span in sorted(added - set(moved.values()))]


def following(answer: Answer, changes: list[Change]) -> set[tuple[Span, str, Span]]:
    """Put the relations on their corrected ends, so that one slip is not counted again for each relation."""
    moved = {change.before: change.after for change in changes}
    return {
        (moved.get(head) or head, label, moved.get(tail) or tail) for head, label, tail in answer.triples()
    }


def category_changes(answer: Answer, corrected: Answer, rivals: Mapping[str, str]) -> list[CategoryChange]:
    """List the categories that were changed. `rivals` names the group of each that excludes its fellows."""
    before, after = ({category.label for category in each.categories} for each in (answer, corrected))
    added, changes = sorted(after - before), []
    for name in sorted(before - after):
        heir = next((each for each in added if name in rivals and rivals.get(each) == rivals[name]), None)
        changes.append(CategoryChange(name, heir))
        added = [each for each in added if each != heir]
    return changes + [CategoryChange(None, name) for name in added]


def corrections(answer: Answer, corrected: Answer, rivals: Mapping[str, str] = {}) -> Corrections:
    """Count what a checker changed, and how much they judged."""
    recategorised = category_changes(answer, corrected, rivals)
    changes = entity_changes(answer, corrected)
    old = following(answer, changes)
    new = corrected.triples()
    changed_pairs = {frozenset((head, tail)): (head, tail) for head, _label, tail in sorted(old ^ new)}
    return Corrections(
        changes=changes + [Change("relation", head, tail) for head, tail in changed_pairs.values()],
        entities=len(answer.entities) + sum(change.kind == "missed" for change in changes),
        relations=len(old & new) + len(changed_pairs),
        category_changes=recategorised,
        categories=len(answer.categories) + sum(change.before is None for change in recategorised),
    )
