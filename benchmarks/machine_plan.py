"""How much of a corpus people must read, simulated with no server, for trying changes to the plan cheaply.

The model, the plan and the check are the product's. The order of the rounds' steps is copied from
annotator/autolabel/rounds.py; `benchmarks.machine_batches` runs the real ones. The `quick` recipe reads each text once.
"""

import argparse
import json
import random
from functools import cache
from typing import Any, NamedTuple

from benchmarks.machine_batches import CORPORA, read_corpus
from extraction.models.encoding import encoder
from extraction.models.quick import fit_quickly
from extraction.models.training.data import TrainingData
from extraction.quality.corrections import corrections
from extraction.quality.proof import is_settled, upper_bound
from extraction.quality.scores import Tally
from extraction.selection.machine_cut import Outlook, Plan, Seen, outlook_of, plan
from extraction.spans import Example

DEV_ONE_IN, ROUNDS_THAT_TEACH, ONE_RANDOM_IN = 5, 4, 3


class Answered(NamedTuple):
    outlook: Outlook
    errors: int
    judged: int
    tally: Tally

    @property
    def seen(self) -> Seen:
        return Seen(self.outlook, (self.errors, 0, 0))


class Models:
    """Trains on a corpus's sentences, by their places, and answers for all of it."""

    def __init__(self, corpus: list[Example]) -> None:
        self.corpus, self.answers = corpus, cache(self._answers)

    def _answers(self, train: tuple[int, ...], dev: tuple[int, ...]) -> list[Answered]:
        data = TrainingData([self.corpus[at] for at in train], [self.corpus[at] for at in dev])
        found, rows = fit_quickly(data.cleaned()).predict([each.text for each in self.corpus]), []
        for guess, truth in zip(found, self.corpus, strict=True):
            wrong, tally = (
                corrections(guess.answer, truth.answer),
                Tally.of(set(guess.entities), set(truth.entities)),
            )
            rows.append(Answered(outlook_of(guess), wrong.errors, wrong.entities, tally))
        return rows


class Trial:
    """One project, whose first `size` sentences people label."""

    def __init__(self, models: Models, bar: float, size: int, seed: int) -> None:
        self.models, self.bar, self.size, self.seed = models, bar, size, seed
        self.pool = random.Random(seed).sample(range(len(models.corpus)), len(models.corpus))
        self.train, self.dev, self.taken = list[int](), list[int](), 0
        self.batches: list[dict[str, Any]] = []
        self._label_at_random(size)
        self._serve(models.answers(tuple(self.train), tuple(self.dev)))

    def _leave_pool(self, places: list[int]) -> None:
        gone = set(places)
        self.pool = [at for at in self.pool if at not in gone]

    def _label_at_random(self, count: int) -> None:
        drawn, self.pool = self.pool[:count], self.pool[count:]
        self.dev += drawn[: count // DEV_ONE_IN]
        self.train += drawn[count // DEV_ONE_IN :]

    def _serve(self, answers: list[Answered]) -> None:
        self.answers, self.checked, self.failed = answers, list[int](), set[int]()

    def _retrain(self) -> None:
        new = self.models.answers(tuple(self.train), tuple(self.dev))
        ours, theirs = (
            sum((each[at].tally for at in self.dev), Tally()).f1 or 0 for each in (new, self.answers)
        )
        if ours >= theirs:
            self._serve(new)

    def _plan(self) -> tuple[Plan | None, list[int]]:
        untried = (at for at in self.pool if at not in self.failed)
        surest = sorted(untried, key=lambda at: self.answers[at].outlook.risk(self.bar))
        seen = [self.answers[at].seen for at in self.dev + self.checked]
        found = plan([self.answers[at].outlook for at in surest], seen, self.bar)
        return found, surest[: found.size if found else 0]

    def _check(self, looks: tuple[int, ...], batch: list[int]) -> bool:
        batch = random.Random(self.seed).sample(batch, len(batch))
        counts = [(self.answers[at].errors, self.answers[at].judged) for at in batch]
        size = next((size for size in looks if is_settled([counts[:size]], self.bar, len(looks))), looks[-1])
        bound = upper_bound(counts[:size], len(looks))
        passed = bound is not None and bound < self.bar
        errors, judged = map(sum, zip(*counts[size:], strict=True))
        figures = {
            "labelled": len(self.train + self.dev),
            "size": len(batch),
            "sample": size,
            "passed": passed,
        }
        self.batches.append(figures | {"upper_bound": bound, "real_rate": errors / max(judged, 1)})
        self.train += batch[:size]
        self.checked += batch[:size]
        self.failed.update(batch)
        self._leave_pool(batch if passed else batch[:size])
        self.taken += passed * (len(batch) - size)
        return passed

    def once(self) -> None:
        found, batch = self._plan()
        if found:
            self._check(found.looks, batch)

    def in_rounds(self) -> None:
        while self.pool:
            found, batch = self._plan()
            learning = len(self.train) < ROUNDS_THAT_TEACH * self.size
            put_off = bool(found) and learning and len(self.pool) >= len(batch) + self.size
            if found and not put_off and self._check(found.looks, batch):
                continue
            at_random = 0 if put_off else self.size // ONE_RANDOM_IN
            hardest = sorted(self.pool, key=lambda at: -sum(self.answers[at].outlook.expected))
            self.train += hardest[: self.size - at_random]
            self._leave_pool(hardest[: self.size - at_random])
            self._label_at_random(at_random)
            if len(self.pool) <= self.size:
                return
            self._retrain()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("--size", type=int, default=5000, help="sentences, at most")
    parser.add_argument(
        "--round-size", type=int, default=300, help="sentences for people, at first and in a round"
    )
    parser.add_argument("--bars", type=float, nargs="+", default=[0.05, 0.10])
    parser.add_argument("--seeds", type=int, nargs="+", default=[0])
    args = parser.parse_args()
    encoder.CACHE_BYTES = 3 * 2**30  # room for the whole corpus
    models = Models(read_corpus(args.corpus, args.size, 0))
    for seed in args.seeds:
        for bar in args.bars:
            for way in (Trial.once, Trial.in_rounds):
                way(trial := Trial(models, bar, args.round_size, seed))
                figures = {"corpus": args.corpus, "seed": seed, "bar": bar, "way": way.__name__}
                figures["share_read"] = round(1 - trial.taken / len(models.corpus), 3)
                print(json.dumps(figures | {"batches": trial.batches}), flush=True)


if __name__ == "__main__":
    main()
