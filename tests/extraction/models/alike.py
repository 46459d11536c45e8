import pytest

from extraction.models import methods
from extraction.models.encoding.devices import has_bf16
from extraction.models.inference.onnx_export import write_graphs
from extraction.models.serving.files import runs_without_torch


def assert_graphs_agree(folder, examples):
    """Open a model with torch, and then with its graphs. Give their predictions, which must be the same."""
    expected = methods.load(folder).predict(examples)
    if not runs_without_torch(folder):
        write_graphs(folder, folder)
    model = methods.load(folder, gpu=False)
    assert not hasattr(model, "parameters")
    found = model.predict(examples)
    assert [each.answer for each in found] == [each.answer for each in expected]
    ours, theirs = (
        [mark.confidence for each in side for mark in (*each.entities, *each.relations, *each.categories)]
        for side in (found, expected)
    )
    assert ours == pytest.approx(theirs, abs=0.05 if has_bf16() else 0.001)
    return found
