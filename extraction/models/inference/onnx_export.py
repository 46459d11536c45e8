"""Giving a model the graphs that run it without torch, but only if they say what the trained model says."""

import gc
import json
import logging
import shutil
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import torch

from extraction.errors import Refused, gettext_noop
from extraction.models.card import ModelCard
from extraction.models.decoding.extractor import Extractor
from extraction.models.encoding.alignment import InputWindow
from extraction.models.encoding.devices import full_precision
from extraction.models.encoding.lexicon import FEATURES
from extraction.models.inference import onnx_graph
from extraction.models.inference.prediction import Prediction
from extraction.models.inference.scoring import f1_of
from extraction.models.inference.smooth_quant import smooth
from extraction.models.methods import tagger_class
from extraction.models.serving import files
from extraction.models.serving.graphs import GraphExtractor
from extraction.models.tagger import Tagger
from extraction.spans import Category, Example, Span

_ = gettext_noop
MIN_AGREEMENT = 0.93  # F1 against the trained model; spans at the threshold flip either way
MAX_LOSS = 0.003  # of expected F1
SMALLEST = 5 * 2**20  # bytes of an encoder; a smaller one is quick as it is
CHECKED_CHARACTERS = 10_000
SMOOTHED_ON = 24  # texts
EXACT, ROUNDED = 0.01, 0.5  # how far a graph's scores may lie from the model's, as a share of their size

log = logging.getLogger(__name__)


def _write_all_but_encoder(tagger: Tagger, out: Path) -> None:
    encoder, tokenizer = tagger.encoder, tagger.encoder.tokenizer
    inputs = {
        "hidden": torch.zeros(1, 8, encoder.width),
        "ids": torch.full((1, 8), 5),
        "features": torch.zeros(1, 8, FEATURES),
    }
    onnx_graph.trace(tagger, lambda *given: tagger.above(*given, None), inputs, out / files.HEADS)  # type: ignore[call-arg]
    tokenizer.backend_tokenizer.save(str(out / files.TOKENIZER))
    settings = {
        "first": tokenizer.cls_token_id,
        "last": tokenizer.sep_token_id,
        "unknown": tokenizer.unk_token_id,
        "window": encoder.window,
        "weights": {name: weight.tolist() for name, weight in tagger.weights().items()},
    }
    (out / files.SETTINGS).write_text(json.dumps(settings))


def _scores_check(tagger: Tagger) -> Callable[[Extractor, float], bool]:
    """Make a check of graphs against the model's scores, within a tolerance. It does not hold on to the model.

    On windows of other lengths than the traced one, since tracing can freeze a length without a word.
    """
    rng, encoder = np.random.default_rng(0), tagger.encoder
    words = sorted(set(range(encoder.tokenizer.vocab_size)) - set(encoder.tokenizer.all_special_ids))
    rows = [
        InputWindow(rng.choice(words, size).tolist(), features=np.zeros((size, FEATURES), np.float32))
        for size in (3, min(encoder.window // 2, 150))
    ]
    with full_precision():
        expected = dict(tagger.score(rows))
    return lambda graphs, tolerance: all(
        np.linalg.norm(scores - expected[n][: len(scores)]) <= tolerance * np.linalg.norm(scores)
        for n, scores in graphs.score(rows)
    )


def _expected_f1(said: Sequence[Prediction], judge: Sequence[Prediction]) -> float:
    """The F1 to expect of what was said, if the judge's confidences are right.

    Against labels, chance moves a sample's F1 by more than the loss that is looked for.
    """
    matched = marks = 0.0
    for ours, theirs in zip(said, judge, strict=True):
        likely: list[Span | Category] = [*theirs.candidates, *theirs.category_candidates]
        chances: dict[object, float] = {mark: mark.confidence or 0 for mark in likely}
        matched += sum(chances.get(mark, 0) for mark in (*ours.entities, *ours.categories))
        marks += len(ours.entities) + len(ours.categories) + sum(chances.values())
    return 2 * matched / max(marks, 1)


def _answers_alike(graphs: Extractor, sample: Sequence[Example], expected: Sequence[Prediction]) -> bool:
    found = graphs.predict(sample)
    said = [
        Example(example.text).with_answer(each.answer) for example, each in zip(sample, expected, strict=True)
    ]
    loss = _expected_f1(expected, expected) - _expected_f1(found, expected)
    return f1_of(said, found) >= MIN_AGREEMENT and loss <= MAX_LOSS


def _trace_encoder(tagger: Tagger, path: Path, smoothed_on: Sequence[Example]) -> None:
    encoder = tagger.encoder
    encoder.model.set_attn_implementation("eager")
    if smoothed_on:
        smooth(encoder.model, lambda: tagger.read([Example(e.text[:500]) for e in smoothed_on]))
    inputs = {"ids": torch.full((2, 8), 5), "mask": torch.tensor([[1] * 8, [1] * 5 + [0] * 3])}
    onnx_graph.trace(encoder, encoder.hidden, inputs, path)


def _write(folder: Path, out: Path, examples: Sequence[Example]) -> bool:
    """Try the encoder's graphs from the fastest on, and stop at the first that is faithful."""
    card, path, traced = ModelCard.load(folder), out / files.ENCODER, out / "traced.onnx"
    tagger = tagger_class(card.recipe).open(folder)
    _write_all_but_encoder(tagger, out)
    scores_alike = _scores_check(tagger)

    def passes(write: Callable[[], object], check: Callable[[Extractor], bool]) -> bool:
        try:
            write()
            return check(GraphExtractor(out, card))  # always the file itself, on the CPU
        except Exception as error:  # the converters and the runtime raise their own
            log.warning("A graph of the encoder could not be used (%s)", type(error).__name__)
            return False

    stored = folder / files.ENCODER  # 0.1.0 wrote this one alone
    if stored.exists() and passes(lambda: shutil.copy(stored, path), lambda g: scores_alike(g, ROUNDED)):
        return True
    sample = examples[:: max(sum(len(example.text) for example in examples) // CHECKED_CHARACTERS, 1)]
    if sum(weight.nbytes for weight in tagger.encoder.parameters()) < SMALLEST:
        sample = []
    expected = tagger.predict(sample)
    _trace_encoder(tagger, traced, sample[:SMOOTHED_ON])
    del tagger  # rounding holds several copies of the weights: it is a retrain's peak of memory
    gc.collect()
    if sample and passes(
        lambda: onnx_graph.quantize(traced, path), lambda graphs: _answers_alike(graphs, sample, expected)
    ):
        return True
    return passes(lambda: traced.replace(path), lambda graphs: scores_alike(graphs, EXACT))


def write_graphs(folder: Path, out: Path, examples: Sequence[Example] = ()) -> None:
    """Write the graphs of the model in `folder` to `out`, which may be the same, or refuse.

    The encoder is rounded to int8 if it then does as well on `examples`: labelled ones, from dev if there is any.
    """
    message = _("This model's encoder cannot be exported to ONNX (%(cause)s). It runs only with torch.")
    with tempfile.TemporaryDirectory(dir=out) as scratch:
        try:
            faithful = _write(folder, Path(scratch), examples)
        except (Refused, OSError):
            raise
        except Exception as error:  # an unusual encoder can fail to trace in many ways
            raise Refused("not_exportable", message, cause=type(error).__name__) from error
        if not faithful:
            raise Refused("not_exportable", message, cause="mismatch")
        for name in files.GRAPH_FILES:
            Path(scratch, name).replace(out / name)


def add_graphs(folder: Path, examples: Sequence[Example]) -> None:
    """Add its graphs to a model folder that needs them. One that cannot have them still serves, with torch."""
    if ModelCard.load(folder).recipe.serves and not files.runs_without_torch(folder):
        try:
            write_graphs(folder, folder, examples)
        except Refused as error:
            log.warning("%s", error)
