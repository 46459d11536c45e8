"""Length buckets: sequences of like length go together, so that little is spent on padding."""

from collections.abc import Sequence

BATCH_TOKENS = 2048


def by_budget(lengths: Sequence[int], tokens: int) -> list[list[int]]:
    """Give positions in `lengths`, grouped so that a padded group has at most this many tokens (or one row)."""
    groups: list[list[int]] = []
    for index in sorted(range(len(lengths)), key=lengths.__getitem__):
        if not groups or (len(groups[-1]) + 1) * lengths[index] > tokens:
            groups.append([])
        groups[-1].append(index)
    return groups
