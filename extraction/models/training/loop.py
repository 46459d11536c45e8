"""The one training loop."""

import math
import random
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import nn
from transformers import get_linear_schedule_with_warmup

from extraction.models.encoding.adapters import Adapted
from extraction.models.encoding.devices import TokenBudget
from extraction.models.encoding.length_buckets import by_budget
from extraction.models.recipe import Recipe
from extraction.models.training.events import CurvePoint, Report

# Gives each row's loss, for a batch or a part of one, and how far training has come.
Loss = Callable[[Sequence[Any], float], torch.Tensor]

CURVE_POINTS = 10  # at most; each costs a pass over dev
CHECKPOINT_SECONDS = 60


@dataclass
class TrainingPhase:
    """What to train, on what. A row is whatever `Loss` understands, with `len` giving its tokens."""

    encoder: nn.Module
    heads: nn.Module
    batches: Sequence[tuple[Loss, Sequence[Any]]]
    stage: str = "training"
    points: int = CURVE_POINTS
    measure: Callable[[float], CurvePoint] | None = None  # at each point, given how far training has come
    checkpoint: Path | None = None


def _optimizer(phase: TrainingPhase, recipe: Recipe) -> torch.optim.Optimizer:
    has_adapters = any(isinstance(module, Adapted) for module in phase.encoder.modules())
    encoder_rate = recipe.adapter_rate if has_adapters else recipe.encoder_rate
    groups = [
        {"params": chosen, "lr": rate, "weight_decay": 0.01 * decays}
        for part, rate in ((phase.encoder, encoder_rate), (phase.heads, recipe.head_rate))
        for decays in (True, False)
        if (chosen := [p for p in part.parameters() if p.requires_grad and (p.ndim > 1) == decays])
    ]
    return torch.optim.AdamW(groups, fused=True)


def _backward(loss_of: Loss, batch: Sequence[Any], progress: float, tokens: int) -> float:
    """Add up one batch's gradients, in parts where its rows are long, so that memory stays bounded."""
    total = 0.0
    for group in by_budget([len(row) for row in batch], tokens):
        loss = loss_of([batch[index] for index in group], progress).sum() / len(batch)
        loss.backward()
        total += loss.item()
    return total


@contextmanager
def fgm_perturbation(table: torch.Tensor, epsilon: float) -> Iterator[None]:
    """Move the word embeddings the way that hurts most, inside the block."""
    assert table.grad is not None
    perturbation = table.grad * (epsilon / table.grad.norm().clamp(min=1e-12))
    table.data += perturbation
    try:
        yield
    finally:
        table.data -= perturbation


class _Checkpoint:
    """Lets a killed run go on where it was. It holds only what training changes."""

    def __init__(self, path: Path | None, weights: list[nn.Parameter], parts: dict[str, Any]) -> None:
        self._path, self._weights, self._parts, self._saved = path, weights, parts, time.monotonic()

    def restore(self) -> int:
        if not (self._path and self._path.exists()):
            return 0
        stored = torch.load(self._path, map_location="cpu", weights_only=True)  # this attempt may have no GPU
        _copy(stored["weights"], self._weights)
        for name, state in stored["parts"].items():
            self._parts[name].load_state_dict(state)
        return int(stored["step"])

    def save(self, step: int, *, finished: bool = False) -> None:
        if self._path and (finished or time.monotonic() - self._saved >= CHECKPOINT_SECONDS):
            parts = {} if finished else {name: part.state_dict() for name, part in self._parts.items()}
            partial_path = self._path.with_suffix(".part")
            torch.save(
                {"step": step, "weights": [w.data for w in self._weights], "parts": parts}, partial_path
            )
            partial_path.replace(self._path)
            self._saved = time.monotonic()


def _copy(values: Sequence[torch.Tensor], weights: Sequence[nn.Parameter]) -> None:
    for value, weight in zip(values, weights, strict=True):
        weight.data.copy_(value)


def fit(phase: TrainingPhase, recipe: Recipe, report: Report) -> None:
    """Run one phase of training.

    It ends on the last weights unless the recipe has patience: a small dev set mostly picks noise.
    """

    optimizer, steps = _optimizer(phase, recipe), len(phase.batches)
    weights = [weight for group in optimizer.param_groups for weight in group["params"]]
    schedule = get_linear_schedule_with_warmup(optimizer, int(recipe.warm_up * steps), steps)
    checkpoint = _Checkpoint(phase.checkpoint, weights, {"optimizer": optimizer, "schedule": schedule})
    table = next((m.weight for m in phase.encoder.modules() if isinstance(m, nn.Embedding)), None)
    between_points, losses = math.ceil(steps / phase.points), []
    best_f1, best_weights, waited = -1.0, None, 0
    budget = TokenBudget()

    def gradients(loss_of: Loss, batch: Sequence[Any], progress: float, tokens: int) -> float:
        optimizer.zero_grad()  # of an attempt that ran out of memory
        loss = _backward(loss_of, batch, progress, tokens)
        if recipe.fgm and progress > recipe.fgm_from and table is not None and table.grad is not None:
            with fgm_perturbation(table, recipe.fgm):
                _backward(loss_of, batch, progress, tokens)
        return loss

    for step in range(checkpoint.restore() + 1, steps + 1):
        progress = step / steps
        phase.encoder.train(), phase.heads.train()
        losses.append(budget.run(partial(gradients, *phase.batches[step - 1], progress)))
        nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
        point = CurvePoint()
        if phase.measure and (step % between_points == 0 or step == steps):
            point = phase.measure(progress) | {"step": step, "loss": sum(losses) / len(losses)}
            losses = []
        checkpoint.save(step)
        report({"stage": phase.stage, "progress": progress, **point})
        if recipe.patience and (f1 := point.get("f1")) is not None:
            if f1 > best_f1:
                best_f1, best_weights, waited = f1, [weight.data.clone() for weight in weights], 0
            else:
                waited += 1
            if waited >= recipe.patience:
                break
    if best_weights:
        _copy(best_weights, weights)
    checkpoint.save(steps, finished=True)
    phase.encoder.eval(), phase.heads.eval()


def seeded(seed: int) -> random.Random:
    """Seed torch, and give a generator with the same seed."""
    torch.manual_seed(seed)
    return random.Random(seed)
