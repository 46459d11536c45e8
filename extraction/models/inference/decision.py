"""From candidate spans with confidences to the entities that are predicted. No torch here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field

from extraction.spans import Span, without_overlaps

NEAR = 0.15  # how close to its threshold a span must be for the rules to have a say
CONFIDENT = 0.7


def confidence_of(span: Span) -> float:
    """Give a span's confidence, or 0."""
    return span.confidence or 0.0


def _inside(inner: Span, outer: Span) -> bool:
    return outer.start <= inner.start and inner.end <= outer.end


@dataclass(frozen=True)
class Decision:
    threshold: float = 0.35  # a span raises the expected F1 if its chance is over about half of F1
    by_label: Mapping[str, float] = field(default_factory=dict)
    nests: bool = False
    merges: bool = False  # a span goes into a confident longer one of its label
    asks_rules: bool = False  # near the threshold, a span that a rule also finds gets in

    def entities(
        self, candidates: Sequence[Span], best_path: Collection[Span] = (), hits: Collection[Span] = ()
    ) -> list[Span]:
        """Choose the entities among the candidates. Of rivals, the one on the best path wins, then the surer."""

        def bar(span: Span) -> float:
            threshold = self.by_label.get(span.label, self.threshold)
            return threshold - NEAR if self.asks_rules and span in hits else threshold

        sure = [span for span in candidates if confidence_of(span) >= bar(span)]
        sure.sort(key=lambda span: (span not in best_path, -confidence_of(span)))
        if not self.nests:
            return without_overlaps(sure)
        kept: list[Span] = []
        at: dict[int, list[Span]] = {}  # the kept spans on each character
        for span in sure:
            met = {other for place in range(span.start, span.end) for other in at.get(place, ())}
            if not any(self._excludes(other, span) for other in met):
                kept.append(span)
                for place in range(span.start, span.end):
                    at.setdefault(place, []).append(span)
        return sorted(span for span in kept if not (self.merges and self._swallowed(span, at[span.start])))

    @staticmethod
    def _excludes(kept: Span, span: Span) -> bool:
        """Entities may nest, but not cross or share both edges."""
        return _inside(kept, span) == _inside(span, kept)

    @staticmethod
    def _swallowed(span: Span, others: Sequence[Span]) -> bool:
        return any(
            o != span and o.label == span.label and _inside(span, o) and confidence_of(o) >= CONFIDENT
            for o in others
        )
