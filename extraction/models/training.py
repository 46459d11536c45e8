"""The training loop."""

import math
import random
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import get_linear_schedule_with_warmup

from extraction.errors import Refused, gettext_noop
from extraction.models.batching import by_budget, shuffled
from extraction.models.calibration import calibrate
from extraction.models.card import Card
from extraction.models.encoder import Encoder, device, fetch
from extraction.models.recipes import Recipe
from extraction.models.tagger import BATCH_TOKENS, Tagger
from extraction.models.targets import Target, targets
from extraction.quality.scores import score
from extraction.spans import Example, Prediction
from extraction.text import fingerprint

_ = gettext_noop
# Gets {stage, progress} often, and with them {step, loss, f1, outside} at each point of the curve.
Report = Callable[[dict[str, Any]], None]

CURVE_POINTS = 10  # at most; each costs a pass over dev


def _optimizer(tagger: Tagger) -> torch.optim.Optimizer:
    recipe = tagger.card.recipe
    groups = [
        {
            "params": [p for p in part.parameters() if (p.ndim > 1) == decays],
            "lr": rate,
            "weight_decay": 0.01 * decays,
        }
        for part, rate in ((tagger.encoder, recipe.encoder_rate), (tagger.head, recipe.head_rate))
        for decays in (True, False)
    ]
    return torch.optim.AdamW(groups, fused=True)


def _backward(tagger: Tagger, batch: Sequence[Target]) -> float:
    """Add up one batch's gradients, in parts where its windows are long, so that memory stays bounded."""
    total = 0.0
    for group in by_budget([len(target.ids) for target in batch], BATCH_TOKENS):
        part = [batch[index] for index in group]
        lengths = torch.tensor([len(target.ids) for target in part], device=device())
        allowed = pad_sequence([target.allowed for target in part], batch_first=True).to(device())
        loss = tagger.head.crf.loss(tagger([target.ids for target in part]), lengths, allowed).sum() / len(
            batch
        )
        loss.backward()
        total += loss.item()
    return total


def _scores(examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, Any]:
    return score(examples, [Example(e.text, p.entities) for e, p in zip(examples, predictions, strict=True)])


def _measure(tagger: Tagger, dev: Sequence[Example], learned: Sequence[Example]) -> dict[str, float | None]:
    """Dev F1, and the share of characters tagged O, which shows a model that has given up."""
    examples = dev or learned[:100]
    predictions = tagger.predict([example.text for example in examples])
    inside = sum(len(span) for prediction in predictions for span in prediction.entities)
    return {
        "f1": _scores(dev, predictions)["strict"]["f1"] if dev else None,
        "outside": 1 - inside / sum(len(example.text) for example in examples),
    }


def _fit(
    tagger: Tagger, rows: Sequence[Target], measure: Callable[[], dict[str, Any]], report: Report
) -> None:
    """Ends on the last weights: picking an epoch by a small dev set mostly picks noise."""
    recipe = tagger.card.recipe
    rng, lengths = random.Random(recipe.seed), [len(row.ids) for row in rows]
    epochs = recipe.epochs_for(math.ceil(len(rows) / recipe.batch_size))
    batches = [batch for _epoch in range(epochs) for batch in shuffled(lengths, recipe.batch_size, rng)]
    optimizer = _optimizer(tagger)
    schedule = get_linear_schedule_with_warmup(optimizer, int(recipe.warm_up * len(batches)), len(batches))
    between_points, losses = math.ceil(len(batches) / min(epochs, CURVE_POINTS)), []
    for step, batch in enumerate(batches, 1):
        tagger.train()
        losses.append(_backward(tagger, [rows[index] for index in batch]))
        torch.nn.utils.clip_grad_norm_(tagger.parameters(), 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        event = {"stage": "training", "progress": step / len(batches)}
        if step % between_points == 0 or step == len(batches):
            event |= {"step": step, "loss": sum(losses) / len(losses)} | measure()
            losses = []
        report(event)


def train(
    examples: Sequence[Example], dev: Sequence[Example], recipe: Recipe, report: Report = lambda event: None
) -> Tagger:
    dev = [example for example in dev if example.labelled]
    held = {fingerprint(example.text) for example in dev}
    examples = [e for e in examples if e.labelled and fingerprint(e.text) not in held]
    labels = sorted({span.label for example in examples for span in example.entities})
    if not labels:
        raise Refused(
            "nothing_to_learn", _("There is no entity to learn from outside the dev set. Label some first.")
        )
    recipe = recipe.for_data(examples)
    torch.manual_seed(recipe.seed)
    folder = fetch(recipe.encoder, lambda share: report({"stage": "downloading", "progress": share}))
    tagger = Tagger(Encoder(folder), Card(labels, recipe))
    counts = Counter(documents=len(examples), dev_documents=len(dev))
    rows = [row for example in examples for row in targets(tagger, example, counts)]
    tagger.card.counts = dict(counts)
    _fit(tagger, rows, lambda: _measure(tagger, dev, examples), report)
    if dev:
        readings = tagger.read([example.text for example in dev])
        calibrate(tagger, readings, dev)
        tagger.card.scores = _scores(dev, tagger.decode(readings, tagger.card.temperature))
    return tagger.eval()
