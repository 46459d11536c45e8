"""Labelling played through on a labelled file, whose labels stand in for the annotator."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from extraction.models.inference.prediction import Prediction
from extraction.models.training.data import TrainingData
from extraction.quality.corrections import corrections
from extraction.selection.doubt import doubt, guess_of, pick_spans, pick_texts
from extraction.spans import Answer, Example, Span

STRATEGIES = {
    "random": "any text",
    "band": "any text with a span in the band",
    "doubt": "those, most doubtful first",
    "spread": "those, spread over wordings and rare labels, as feedback picks them",
    "questions": "one-span questions in place of texts",
}


class Model(Protocol):
    def predict(self, texts: Sequence[str | Example]) -> list[Prediction]: ...


@dataclass(frozen=True)
class Stage:
    data: TrainingData  # its pool is what is still unlabelled
    model: Model
    corrections: int  # that the annotator has made to suggestions so far

    @property
    def asked(self) -> int:
        return len(self.data.examples) + len(self.data.answers)


def answer_question(example: Example, span: Span) -> Example:
    """Answer a one-span question. Yes, no or a fix: it settles the span and the true entities that touch it."""
    touched = [entity for entity in example.entities if entity.overlaps(span)]
    return Example(example.text, touched, settled=[(span.start, span.end)], labelled=False)


def _pick(strategy: str, data: TrainingData, found: Sequence[Prediction], count: int) -> list[int]:
    guesses = {
        n: [guess_of(e.text, s) for s in p.candidates]
        for n, (e, p) in enumerate(zip(data.pool, found, strict=True))
    }
    if strategy == "spread":
        labelled = Counter(span.label for example in data.examples for span in example.entities)
        first = [n for n, _reason in pick_texts(guesses, count, labelled=labelled)]
    else:
        first = [n for n in guesses if doubt(guesses[n])]
        if strategy == "doubt":
            first.sort(key=lambda n: -doubt(guesses[n]))
    return list(dict.fromkeys([*first, *guesses]))[:count]  # the pool is in random order, which fills any gap


def simulate(
    labelled: Sequence[Example],
    strategy: str,
    sizes: Sequence[int],
    fit: Callable[[TrainingData], Model],
    *,
    dev: int = 200,
    seed: int = 0,
) -> Iterator[Stage]:
    """Yield a stage for each size. The first is drawn at random, and `dev` further texts calibrate."""
    order = random.Random(seed).sample(labelled, len(labelled))
    data = TrainingData(order[dev:][: sizes[0]], order[:dev], order[dev + sizes[0] :])
    stage = Stage(data, fit(data), sum(len(example.entities) for example in data.examples))
    yield stage
    for size in sizes[1:]:
        pool, count = data.pool, size - stage.asked
        found = stage.model.predict(pool[:count] if strategy == "random" else pool)
        if strategy == "questions":
            done = {(answer.text, *answer.settled[0]) for answer in data.answers}
            open_ = {
                n: (e.text, [s for s in p.candidates if (e.text, s.start, s.end) not in done])
                for n, (e, p) in enumerate(zip(pool, found, strict=True))
            }
            asked = pick_spans(open_, count)
            data = replace(data, answers=[*data.answers, *(answer_question(pool[n], s) for n, s in asked)])
            made = sum(span not in pool[n].entities for n, span in asked)
        else:
            picked = set(range(len(found)) if strategy == "random" else _pick(strategy, data, found, count))
            made = sum(
                corrections(Answer(found[n].entities), Answer(pool[n].entities)).errors for n in picked
            )
            left = [example for n, example in enumerate(pool) if n not in picked]
            data = replace(data, examples=[*data.examples, *(pool[n] for n in sorted(picked))], pool=left)
        stage = Stage(data, fit(data), stage.corrections + made)
        yield stage
