"""Examples as the CRF learns from them: for each token, the tags that it may have."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from extraction.models.alignment import windows
from extraction.models.tagger import Tagger
from extraction.spans import Example, flatten
from extraction.tags import spans_to_tags


@dataclass(frozen=True)
class Target:
    ids: list[int]
    allowed: Tensor  # (tokens, tags)


def targets(tagger: Tagger, example: Example, counts: Counter[str]) -> Iterator[Target]:
    """One for each window. Entities that one tag a token cannot hold are counted as left out."""
    flat = flatten(example.entities)
    tokens = tagger.aligner.tokenize(example.text, flat)
    spans = [span for span in map(tokens.to_tokens, flat) if span]
    counts["entities"] += len(spans)
    counts["entities_left_out"] += len(example.entities) - len(spans)
    names = tagger.head.crf.tags
    number = {name: index for index, name in enumerate(names)}
    tags = [number[tag] for tag in spans_to_tags(spans, len(tokens), tagger.card.recipe.scheme)]
    allowed = torch.nn.functional.one_hot(torch.tensor(tags, dtype=torch.long), len(names)).bool()
    if example.unknown_labels:  # what looks like O may be an entity that nobody looked for
        allowed |= allowed[:, :1] & torch.tensor([name[2:] in example.unknown_labels for name in names])
    for window in windows(example.text, tokens, tagger.encoder.window):
        part = allowed[window.start : window.stop].clone()
        for span in spans:
            if span.start < window.start < span.end or span.start < window.stop < span.end:
                part[max(span.start - window.start, 0) : span.end - window.start] = True  # cut, so unknown
        yield Target(tokens.ids[window.start : window.stop], part)
