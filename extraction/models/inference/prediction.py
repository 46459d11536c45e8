"""What a model says about a text. No torch here."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from extraction.quality.scores import Scores, score
from extraction.spans import Answer, Example, Relation, Span


@dataclass(frozen=True)
class Prediction:
    entities: list[Span]
    candidates: list[Span]  # every span that is not unlikely, rivals included
    relations: list[Relation] = field(default_factory=list)

    @property
    def answer(self) -> Answer:
        return Answer(self.entities, self.relations)


def scores_of(examples: Sequence[Example], predictions: Sequence[Prediction]) -> Scores:
    """Score predictions against their examples."""
    return score(
        examples,
        [Example(e.text, p.entities, p.relations) for e, p in zip(examples, predictions, strict=True)],
    )


def f1_of(examples: Sequence[Example], predictions: Sequence[Prediction]) -> float:
    """Give their strict F1, or 0."""
    return float(scores_of(examples, predictions)["strict"]["f1"] or 0)
