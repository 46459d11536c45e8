"""A model that ONNX Runtime runs, on the CPU."""

import json
import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from extraction.models.decoding.arrays import Floats, Weights
from extraction.models.decoding.extractor import Extractor
from extraction.models.decoding.features import FeatureExtractor
from extraction.models.encoding.alignment import Aligner, InputWindow
from extraction.models.serving import files

if TYPE_CHECKING:
    from extraction.models.card import ModelCard

MOST_THREADS = 8  # one text keeps no more of them busy


def _threads() -> int:
    """Left to itself, ONNX Runtime pins a thread to each core of the host, whatever this process may use."""
    if (stated := os.environ.get("OMP_NUM_THREADS", "")).isdecimal():
        return int(stated)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, MOST_THREADS)


class _Graph:
    def __init__(self, path: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = _threads()
        options.add_session_config_entry("session.force_spinning_stop", "1")  # the next graph needs the cores
        options.log_severity_level = 3
        self._session = onnxruntime.InferenceSession(
            path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
        )
        self._inputs = [each.name for each in self._session.get_inputs()]  # tracing drops the unused ones

    def __call__(self, **inputs: Any) -> Floats:
        batch = {name: np.asarray(inputs[name])[None] for name in self._inputs}
        output: Floats = self._session.run(None, batch)[0][0]
        return output


class GraphExtractor(Extractor):
    """Reads one window at a time.

    An int8 graph scales a batch as a whole, so a text's answer would depend on its neighbours in the call.
    """

    def __init__(self, folder: Path, card: "ModelCard") -> None:
        settings = json.loads((folder / files.SETTINGS).read_bytes())
        aligner = Aligner(
            Tokenizer.from_file(str(folder / files.TOKENIZER)),
            settings["unknown"],
            by_character=bool(card.recipe.by_character),
            always_blank=card.always_blank,
        )
        super().__init__(card, aligner, settings["window"])
        self._first, self._last = settings["first"], settings["last"]
        self._weights = {name: np.array(rows, np.float32) for name, rows in settings["weights"].items()}
        self._encoder, self._heads = _Graph(folder / files.ENCODER), _Graph(folder / files.HEADS)

    def _scores(self, row: InputWindow) -> Floats:
        ids = np.array(row.framed(self._first, self._last), np.int64)
        own = slice(-1 - len(row.ids), -1)
        hidden = self._encoder(ids=ids, mask=np.ones_like(ids))
        return self._heads(hidden=hidden[own], ids=ids[own], features=row.features)

    def score(self, rows: Sequence[InputWindow]) -> Iterator[tuple[int, Floats]]:
        """Run the graphs on each window."""
        for index, passes in enumerate(zip(*self.passes(rows), strict=True)):
            yield index, np.hstack([self._scores(row) for row in passes])

    def weights(self) -> Weights:
        """Give the stored weights."""
        return self._weights


def open_without_torch(folder: Path, card: "ModelCard") -> Extractor:
    """Open a folder for which `files.runs_without_torch` holds."""
    if card.recipe.method == "features":
        return FeatureExtractor(card, *json.loads((folder / files.FEATURES).read_bytes()))
    return GraphExtractor(folder, card)
