"""Which windows make up each batch of an epoch."""

import math
import random
from collections import Counter
from collections.abc import Sequence

from extraction.models.encoding.targets import Target
from extraction.models.recipe import Recipe

EMPTY_RANGE = (0.15, 0.25)


def _with_empty_share(rows: Sequence[Target], rng: random.Random) -> list[Target]:
    """Drops or repeats the texts that have no entity, other ones each epoch."""
    full, empty = [row for row in rows if row.entities], [row for row in rows if not row.entities]
    low, high = (share / (1 - share) * len(full) for share in EMPTY_RANGE)
    count = min(max(len(empty), math.ceil(low)), max(int(high), 1))
    return full + (rng.sample(empty * math.ceil(count / len(empty)), count) if empty else [])


def _rare_rows(rows: Sequence[Target]) -> list[Target]:
    """Those with a label that has under a third of an even share."""
    counts = Counter(span.label for row in rows for span in row.entities)
    rare = {label for label, count in counts.items() if 3 * count * len(counts) < counts.total()}
    return [row for row in rows if any(span.label in rare for span in row.entities)]


def epoch(rows: Sequence[Target], recipe: Recipe, rng: random.Random) -> list[list[Target]]:
    """Make one epoch's batches of like length. A little noise on the lengths gives each epoch other neighbours."""
    chosen = _with_empty_share(rows, rng) if recipe.limit_empty else rows
    order = sorted(chosen, key=lambda row: len(row) * rng.uniform(0.97, 1.03))
    batches: list[list[Target]] = []
    for row in order:
        if not batches or len(batches[-1]) >= recipe.rows_a_batch(len(row)):
            batches.append([])
        batches[-1].append(row)
    if recipe.rare_share and (rare := _rare_rows(rows)):
        is_rare = {id(row) for row in rare}
        for batch in batches:
            while sum(id(row) in is_rare for row in batch) < recipe.rare_share * len(batch):
                batch.append(rng.choice(rare))
    rng.shuffle(batches)
    return batches
