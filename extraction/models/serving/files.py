"""The files of a model folder that run it without torch."""

from pathlib import Path

ENCODER, HEADS, TOKENIZER, SETTINGS = "graph.onnx", "heads.onnx", "tokenizer.json", "graphs.json"
GRAPH_FILES = (ENCODER, HEADS, TOKENIZER, SETTINGS)  # in the order in which they are written
FEATURES = "features.json"  # the whole of a model that has no encoder


def runs_without_torch(folder: Path) -> bool:
    """Say whether a model folder has its graphs, or needs none."""
    return (folder / FEATURES).exists() or all((folder / name).exists() for name in GRAPH_FILES)
