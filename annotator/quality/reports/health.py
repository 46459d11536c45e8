"""The shape of the accepted work."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.quality.scores import LENGTHS, length_class
from extraction.spans import Example

ADVISED_EMPTY = (0.15, 0.25)  # fewer, and a model finds entities everywhere; more, and it misses them
RARE = 0.1  # of the commonest label's count


def _verdict(empty: float | None) -> str | None:
    low, high = ADVISED_EMPTY
    if empty is None:
        return None
    return "low" if empty < low else "high" if empty > high else "good"


def health_report(project: Project, examples: Sequence[Example]) -> dict[str, Any]:
    """Count entities by label and by length, and the texts that have none."""
    spans = [span for example in examples for span in example.entities]
    labels = Counter({label.name: 0 for label in label_set(project).entities})
    labels.update(span.label for span in spans)
    lengths, most = Counter(map(length_class, spans)), max(labels.values(), default=0)
    empty = sum(not example.entities for example in examples) / len(examples) if examples else None

    def counted(count: int) -> dict[str, Any]:
        return {"count": count, "share": count / len(spans) if spans else None}

    return {
        "documents": len(examples),
        "entities": len(spans),
        "labels": [{"label": name, "rare": n < RARE * most} | counted(n) for name, n in labels.most_common()],
        "lengths": [{"length": length} | counted(lengths[length]) for length in LENGTHS],
        "empty": {"share": empty, "advised": ADVISED_EMPTY, "verdict": _verdict(empty)},
    }
