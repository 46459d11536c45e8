"""Out-of-fold predictions: each text as a model that never saw it would label it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from extraction.models.decoding.extractor import TokenLogits
from extraction.models.heads.token_tags import CrfHead
from extraction.models.presets import RECIPES
from extraction.models.quick import fit_quickly
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report, TrainingEvent, ignore
from extraction.spans import Example
from extraction.text import fingerprint

CALIBRATION = 200  # texts of each fold's own training part


def read_out_of_fold(
    examples: Sequence[Example],
    recipe: Recipe = RECIPES["quick"],
    folds: int = 5,
    report: Report = ignore,
) -> Iterator[tuple[Tagger, list[int], list[TokenLogits]]]:
    """Yield, for each fold, its model, the positions of the examples that it held out, and their logits."""
    fold_of = [fingerprint(example.text) // 7 % folds for example in examples]  # copies share a fold
    for fold in range(folds):
        held_out = [index for index, its in enumerate(fold_of) if its == fold]
        rest = [example for example, its in zip(examples, fold_of, strict=True) if its != fold]
        dev = rest[:: max(len(rest) // CALIBRATION, 10)]

        def overall(event: TrainingEvent, fold: int = fold) -> None:
            report(event | {"progress": (fold + event["progress"]) / folds})

        entities_only = TrainingData(rest, dev, categories=(), attributes={})
        tagger = fit_quickly(entities_only, replace(recipe, relations="none"), overall)
        yield tagger, held_out, tagger.read([examples[index] for index in held_out])


def token_probabilities(tagger: Tagger, text_logits: TokenLogits) -> tuple[list[str], torch.Tensor]:
    """Give the tags, and (tokens, tags) marginals; `reading.tokens` has the offsets. For tools that score by token."""
    head = tagger.heads.entities
    assert isinstance(head, CrfHead)
    scores = head.crf.transitions.new_tensor(
        text_logits.entities[None] / tagger.card.temperature
    ).requires_grad_()
    lengths = torch.tensor([len(text_logits.tokens)], device=scores.device)
    total = head.crf.log_partition(scores, lengths, tagger.card.temperature).sum()
    return head.tags, torch.autograd.grad(total, scores)[0][0]  # the gradient of log Z is the marginals
