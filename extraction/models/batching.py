"""Length buckets: sequences of like length go together, so that little is spent on padding."""

import random
from collections.abc import Sequence


def by_budget(lengths: Sequence[int], tokens: int) -> list[list[int]]:
    """Positions in `lengths`, grouped so that a padded group has at most this many tokens (or one row)."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not groups or (len(groups[-1]) + 1) * lengths[index] > tokens:
            groups.append([])
        groups[-1].append(index)
    return groups


def shuffled(lengths: Sequence[int], size: int, rng: random.Random) -> list[list[int]]:
    """One epoch's batches. A little noise on the lengths gives each epoch other neighbours."""
    order = sorted(range(len(lengths)), key=lambda index: lengths[index] * rng.uniform(0.9, 1.1))
    batches = [order[at : at + size] for at in range(0, len(order), size)]
    rng.shuffle(batches)
    return batches
