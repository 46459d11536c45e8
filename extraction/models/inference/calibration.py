"""What is fitted on dev after training: a temperature for each head, and the post-processing that helps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from extraction.models.card import ModelCard
from extraction.models.decoding.arrays import platt
from extraction.models.decoding.extractor import Extractor, TokenLogits
from extraction.models.inference.decision import Decision, confidence_of
from extraction.models.inference.prediction import Prediction
from extraction.models.inference.scoring import scores_of
from extraction.models.inference.thresholds import STEPS, SpanOutcome, outcomes
from extraction.quality.scores import Tally
from extraction.spans import Example

MIN_ENTITIES = 50  # with fewer in dev, a fit would be noise
MIN_CHOICES = 30  # documents with categories, attribute values, or predicted relations
TEMPERATURES = (1.0, 0.7, 1.3, 1.6, 2.0, 2.5, 3.2, 4.0, 5.0, 6.5)
SCALES, SHIFTS = [n / 20 for n in range(4, 29)], [n / 10 for n in range(-30, 31)]  # of log-odds
LOWEST_THRESHOLD = 0.25  # a weak model does best under the usual one: at half its F1
MIN_GAIN = 0.005  # in dev F1; less is as likely luck


def _temperature(tagger: Extractor, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> float:
    entities = sum(len(example.entities) for example in dev)

    def brier(temperature: float) -> float:
        found = outcomes((likely for likely, _best in tagger.candidates(logits, temperature)), dev)
        return sum((p - right) ** 2 - right for p, right in found) + entities

    coarse = min((1.0, 1.5, 2.0, 2.5, 3.2), key=brier)
    return min((round(coarse + step / 10, 1) for step in (-3, -2, -1, 0, 1, 2, 3)), key=brier)


def _decision(tagger: Extractor, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> Decision:
    found = tagger.candidates(logits, tagger.card.temperature)
    hits = [tagger.lexicon.hits(example.text) for example in dev]

    def f1(decision: Decision) -> float:
        total = Tally()
        for (likely, best), hit, example in zip(found, hits, dev, strict=True):
            total += Tally.of(example.knowable(decision.entities(likely, best, hit)), set(example.entities))
        return total.f1 or 0

    kept = tagger.card.decision
    for changes in ([{"threshold": step} for step in STEPS], [{"merges": True}], [{"asks_rules": True}]):
        best = max((replace(kept, **change) for change in changes), key=f1)
        if f1(best) >= f1(kept) + MIN_GAIN:
            kept = best
    return kept


def _best_temperature(outcomes_at: Callable[[float], list[SpanOutcome]]) -> float:
    """By the Brier score, with two more answers that were as likely wrong as right.

    Without those, a dev set with no error would make every confidence 1.
    """

    def brier(temperature: float) -> float:
        found = outcomes_at(temperature)
        return sum((p - right) ** 2 for p, right in found) + 2 * max((p - 0.5) ** 2 for p, _right in found)

    return min(TEMPERATURES, key=brier)


def _tune_categories(tagger: Extractor, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> bool:
    def outcomes_at(temperature: float) -> list[SpanOutcome]:
        return [
            (category.confidence or 0, category in example.categories)
            for each, example in zip(logits, dev, strict=True)
            for category in tagger.category_candidates(each, temperature)
            if category.label not in example.unknown_labels
        ]

    names = {name for group in tagger.card.categories for name in group["names"]}
    if enough := sum(bool(names - example.unknown_labels) for example in dev) >= MIN_CHOICES:
        tagger.card.category_temperature = _best_temperature(outcomes_at)
    return enough


def _tune_attributes(tagger: Extractor, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> None:
    def outcomes_at(temperature: float) -> Iterator[SpanOutcome]:
        for each, example in zip(logits, dev, strict=True):
            truth = {span: span.attributes for span in example.entities}
            for span in tagger.with_attributes(each, example.entities, temperature):
                for name, value in span.attributes.items():
                    yield span.attribute_confidence[name], truth[span].get(name) == value

    if tagger.card.attributes and len(list(outcomes_at(1))) >= MIN_CHOICES:
        tagger.card.attribute_temperature = _best_temperature(lambda each: list(outcomes_at(each)))


def _platt_fit(rows: Sequence[tuple[float, float, bool]], caution: float) -> list[float]:
    """The likeliest scale and shift, held near none by `caution`.

    A row is a probability, the chance of whatever else must be right with it, and whether all of it was.
    """
    if len(rows) < MIN_CHOICES:
        return []
    probabilities, others, were_right = np.array(rows, dtype=float).T

    def surprise(fit: tuple[float, float]) -> float:
        chances = (platt(probabilities, *fit) * others).clip(1e-6, 1 - 1e-6)
        likelihood = np.log(np.where(were_right, chances, 1 - chances)).sum()
        return float(caution * (4 * (fit[0] - 1) ** 2 + fit[1] ** 2) - likelihood)

    return list(min(product(SCALES, SHIFTS), key=surprise))


def _relation_calibration(found: Sequence[Prediction], dev: Sequence[Example]) -> list[float]:
    """Platt scaling, of the candidate relations. One is right only if both its entities are."""
    rows = []
    for each, example in zip(found, dev, strict=True):
        right = example.answer.triples()
        for link in each.relations:
            head, tail = each.entities[link.head], each.entities[link.tail]
            if example.unknown_labels.isdisjoint((link.label, head.label, tail.label)):
                ends = confidence_of(head) * confidence_of(tail)
                rows.append((link.confidence or 0, ends, (head, link.label, tail) in right))
    return _platt_fit(rows, caution=0.05)


def _threshold(reached: float | None, highest: float) -> float:
    """Something raises the expected F1 if its chance is over half of the F1 that is reached."""
    return round(min(max((reached or 0) / 2, LOWEST_THRESHOLD), highest), 2)


def _tune_relations(tagger: Extractor, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> None:
    card, usual = tagger.card, ModelCard.relation_threshold
    card.relation_calibration, card.relation_threshold = [], 0  # so that it gives every candidate as it is
    card.relation_calibration = _relation_calibration(tagger.decode(logits), dev)
    card.relation_threshold = usual
    if card.relation_calibration:
        card.relation_threshold = _threshold(scores_of(dev, tagger.decode(logits))["relations"]["f1"], usual)


def tune_on_dev(tagger: Extractor, dev: Sequence[Example]) -> None:
    """Fit a model's temperatures and thresholds, and put its scores on its card."""
    card, logits = tagger.card, tagger.read(dev)
    _tune_attributes(tagger, logits, dev)
    enough = sum(len(example.entities) for example in dev) >= MIN_ENTITIES
    card.calibrated = (not card.categories or _tune_categories(tagger, logits, dev)) and (
        enough or not card.labels
    )
    if card.labels and enough:
        card.entity_calibration = []
        card.temperature = _temperature(tagger, logits, dev)
        # One temperature leaves the surest too sure, or else the doubtful too doubtful.
        shown = outcomes((each.entities for each in tagger.decode(logits)), dev)
        card.entity_calibration = _platt_fit([(p, 1, right) for p, right in shown], caution=3)
        reached = scores_of(dev, tagger.decode(logits))["strict"]["f1"]
        card.decision = replace(card.decision, threshold=_threshold(reached, card.decision.threshold))
        if card.recipe.post_process:
            card.decision = _decision(tagger, logits, dev)
    if card.relations:
        _tune_relations(tagger, logits, dev)
    card.scores = scores_of(dev, tagger.decode(logits)) if dev else None
