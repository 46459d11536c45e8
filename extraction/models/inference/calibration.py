"""What is fitted on dev after training: one temperature, and the post-processing that helps."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import f1_of, scores_of
from extraction.models.inference.thresholds import STEPS, outcomes
from extraction.models.tagger import Tagger, TokenLogits
from extraction.quality.scores import Tally
from extraction.spans import Example

MIN_ENTITIES = 50  # with fewer in dev, a fit would be noise
LOWEST_THRESHOLD = 0.25  # a weak model does best under the usual one: at half its F1
MIN_GAIN = 0.005  # in dev F1; less is as likely luck


def _temperature(tagger: Tagger, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> float:
    entities = sum(len(example.entities) for example in dev)

    def brier(temperature: float) -> float:
        found = outcomes((likely for likely, _best in tagger.candidates(logits, temperature)), dev)
        return sum((p - right) ** 2 - right for p, right in found) + entities

    coarse = min((1.0, 1.5, 2.0, 2.5, 3.2), key=brier)
    return min((round(coarse + step / 10, 1) for step in (-3, -2, -1, 0, 1, 2, 3)), key=brier)


def _decision(tagger: Tagger, logits: Sequence[TokenLogits], dev: Sequence[Example]) -> Decision:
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


def tune_on_dev(tagger: Tagger, dev: Sequence[Example]) -> None:
    """Fit a tagger's temperature and thresholds, and put its scores on its card."""
    card, logits = tagger.card, tagger.read(dev)
    if sum(len(example.entities) for example in dev) >= MIN_ENTITIES:
        card.temperature, card.calibrated = _temperature(tagger, logits, dev), True
        reached = f1_of(dev, tagger.decode(logits))
        card.decision = replace(
            card.decision,
            threshold=round(min(max(reached / 2, LOWEST_THRESHOLD), card.decision.threshold), 2),
        )
        if card.recipe.post_process:
            card.decision = _decision(tagger, logits, dev)
    card.scores = scores_of(dev, tagger.decode(logits)) if dev else None
