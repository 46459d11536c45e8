"""What a checker changed in an answer."""

from dataclasses import dataclass, fields

from extraction.quality.scores import pair_overlapping
from extraction.spans import Answer


@dataclass(frozen=True)
class Corrections:
    right: int = 0
    wrong: int = 0  # another label, edge or attribute: one error, not a spurious and a missed one
    spurious: int = 0
    missed: int = 0
    relations: int = 0
    relation_errors: int = 0

    def __add__(self, other: "Corrections") -> "Corrections":
        return Corrections(*(getattr(self, f.name) + getattr(other, f.name) for f in fields(self)))

    @property
    def errors(self) -> int:
        return self.wrong + self.spurious + self.missed

    @property
    def entities(self) -> int:
        return self.right + self.errors


def corrections(answer: Answer, corrected: Answer) -> Corrections:
    before = {span: span.attributes for span in answer.entities}
    after = {span: span.attributes for span in corrected.entities}
    kept = before.keys() & after.keys()
    removed, added = before.keys() - kept, after.keys() - kept
    moved = dict(pair_overlapping(removed, added))
    right = sum(before[span] == after[span] for span in kept)
    # A relation follows its corrected ends, so that one slip is not counted again for each relation.
    old = {(moved.get(head, head), label, moved.get(tail, tail)) for head, label, tail in answer.triples()}
    new = corrected.triples()
    changed_pairs = {frozenset((head, tail)) for head, _label, tail in old ^ new}
    return Corrections(
        right=right,
        wrong=len(moved) + len(kept) - right,
        spurious=len(removed) - len(moved),
        missed=len(added) - len(moved),
        relations=len(old & new) + len(changed_pairs),
        relation_errors=len(changed_pairs),
    )
