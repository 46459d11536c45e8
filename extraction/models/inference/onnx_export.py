"""Giving a model folder its fast graph, but only if that says what the trained model says."""

import logging
from collections.abc import Sequence
from pathlib import Path

from extraction.models.encoding.encoder import Encoder
from extraction.models.inference import onnx_graph
from extraction.models.inference.prediction import f1_of
from extraction.models.methods import Model, load
from extraction.spans import Example

MIN_AGREEMENT = 0.93  # F1 against the trained model; spans at the threshold flip either way
MAX_LOSS = 0.003  # of F1 on dev
SMALLEST = 5 * 2**20  # bytes of an encoder; a smaller one is quick as it is
CHECKED_CHARACTERS = 10_000
SMOOTHED_ON = 24  # texts

log = logging.getLogger(__name__)


def add_graph(folder: Path, trained: Model, examples: Sequence[Example]) -> bool:
    """Add the graph to a model folder.

    `examples` are labelled ones, from dev if there is any. False if the folder goes without.
    """
    path, weights = folder / onnx_graph.FILE, folder / "model.safetensors"
    if not trained.card.recipe.serves or not weights.exists() or weights.stat().st_size < SMALLEST:
        return False
    sample = examples[:: max(sum(len(example.text) for example in examples) // CHECKED_CHARACTERS, 1)]
    try:
        Encoder(folder, trained.card.recipe.layers).export(
            path, [example.text for example in sample[:SMOOTHED_ON]]
        )
        expected, found = trained.predict(sample), load(folder).predict(sample)
        said = [Example(example.text, each.entities) for example, each in zip(sample, expected, strict=True)]
        if f1_of(said, found) >= MIN_AGREEMENT and f1_of(sample, found) >= f1_of(sample, expected) - MAX_LOSS:
            return True
    except Exception as error:  # an unusual encoder can fail to trace in many ways, and serves well without
        log.warning("The encoder could not be exported (%s)", type(error).__name__)
    path.unlink(missing_ok=True)
    return False
