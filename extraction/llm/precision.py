"""A language model gives no confidence that means anything, so each mark gets the precision that was measured."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from extraction.spans import Answer

UNMEASURED = 0.5
_PRIOR = 5  # a label's own precision is drawn towards that of all labels, with the weight of so many marks


def _precision(scores: Mapping[str, Any], whole: str, own: Mapping[str, int] | None = None) -> float:
    every, own = scores.get(whole, {}), own or {}
    overall = (every.get("matched", 0) + 2 * UNMEASURED) / (every.get("found", 0) + 2)
    return float(round((own.get("matched", 0) + _PRIOR * overall) / (own.get("found", 0) + _PRIOR), 3))


def with_precision(answer: Answer, scores: Mapping[str, Any]) -> Answer:
    """Give each mark of an answer its confidence, from the scores of a try. They are empty if there was none."""
    labels, categories = scores.get("labels", {}), scores.get("category_labels", {})
    accuracy = {
        name: round((each["accuracy"] * each["entities"] + 2 * UNMEASURED) / (each["entities"] + 2), 3)
        for name, each in scores.get("attributes", {}).items()
    }
    entities = [
        replace(
            span,
            confidence=_precision(scores, "strict", labels.get(span.label)),
            attribute_confidence={name: accuracy.get(name, UNMEASURED) for name in span.attributes},
        )
        for span in answer.entities
    ]
    return Answer(
        entities,
        [replace(link, confidence=_precision(scores, "relations")) for link in answer.relations],
        categories=[
            replace(each, confidence=_precision(scores, "categories", categories.get(each.label)))
            for each in answer.categories
        ],
    )
