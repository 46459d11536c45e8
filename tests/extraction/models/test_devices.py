"""The GPU's path, with simulated devices."""

import json
import subprocess
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import pytest
import torch

from extraction.demo import demo_examples
from extraction.errors import Refused
from extraction.models import hardware
from extraction.models.card import ModelCard
from extraction.models.encoding import devices
from extraction.models.encoding.encoder import Encoder
from extraction.models.inference import onnx_export, onnx_graph
from extraction.models.recipe import Recipe
from extraction.models.serving import files
from extraction.models.tagger import Tagger
from extraction.models.training import loop
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.spans import Example, Span

EXAMPLES = [replace(example, relations=()) for example in demo_examples()[:16]]


@pytest.fixture
def recipe(tiny_encoder):
    return Recipe(encoder=str(tiny_encoder), epochs=1, min_steps=1, warm_up=0)


def test_no_kernel_is_ever_fetched_from_the_hub(tiny_encoder):
    """transformers fetches them in `train()`, on a GPU, wherever this is on."""
    assert not Encoder(tiny_encoder).train().model.use_kernels


def test_a_card_that_torch_does_not_support_leaves_the_cpu(monkeypatch, caplog):
    def no_kernel(*sizes, device):
        raise RuntimeError("CUDA error: no kernel image is available for execution on the device")

    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch, "ones", no_kernel)
    assert (devices.device.__wrapped__().type, "no kernel image" in caplog.text) == ("cpu", True)


@pytest.mark.parametrize(
    ("cuda", "card", "name"),
    [(13, "NVIDIA A10, 8.6", "NVIDIA A10"), (13, "Tesla V100, 7.0", None), (None, "NVIDIA A10, 8.6", None)],
)
def test_the_gpu_is_named_without_torch_only_if_torch_can_use_it(monkeypatch, cuda, card, name):
    assert hardware._cuda_of_torch() == (torch.version.cuda and int(torch.version.cuda.split(".")[0]))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    monkeypatch.setattr(hardware, "_cuda_of_torch", lambda: cuda)
    monkeypatch.setattr(hardware.shutil, "which", str)
    monkeypatch.setattr(subprocess, "run", lambda *command, **options: SimpleNamespace(stdout=card + "\n"))
    assert hardware.gpu_name.__wrapped__() == name


@pytest.mark.parametrize("head", ["crf", "pointer"])
def test_every_head_keeps_its_tensors_on_the_models_device(recipe, head):
    """Like a GPU, the meta device refuses sums with the CPU's tensors."""
    card = ModelCard(
        ["A"],
        replace(recipe, head=head, relations="pointer"),
        relations={"r": [("A", "A")]},
        attributes={"A": {"否定": ["", "是"]}},
        categories=[{"names": [str(one)], "single": one, "required": False} for one in (True, False)],
    )
    tagger = Tagger(Encoder(recipe.encoder), card).to("meta")
    targets = list(tagger.targets(Example("好去好", [Span(0, 1, "A"), Span(2, 3, "A")]), Counter()))
    scores = tagger.heads(torch.zeros(1, 3, tagger.encoder.width, device="meta"), None, None)
    tagger.heads.loss(scores, targets).sum().backward()
    assert all(weight.grad.is_meta for weight in tagger.heads.parameters())


def test_running_out_of_memory_lowers_the_batch_and_changes_no_gradient(recipe, monkeypatch):
    monkeypatch.setattr(torch.nn.Dropout, "forward", lambda self, given: given)
    monkeypatch.setattr("extraction.models.encoding.encoder.use_cheap_dropout", lambda model: None)
    clip, gradients, hidden, room = torch.nn.utils.clip_grad_norm_, [], Encoder.hidden, {"tokens": 10_000}

    def within_room(self, ids, mask):
        if ids.numel() > room["tokens"]:
            raise torch.OutOfMemoryError
        return hidden(self.eval(), ids, mask)

    monkeypatch.setattr(Encoder, "hidden", within_room)
    monkeypatch.setattr(
        torch.nn.utils, "clip_grad_norm_", lambda *a, **k: gradients.append(clip(*a, **k).item())
    )
    for room["tokens"] in (10_000, 100):
        assert train(TrainingData(EXAMPLES[:12], EXAMPLES[12:]), replace(recipe, fgm=0.01)).card.device
    assert gradients[1] == pytest.approx(gradients[0], rel=0.02)
    room["tokens"] = 5
    with pytest.raises(Refused, match="too little free memory"):
        train(TrainingData(EXAMPLES), recipe)


def test_a_checkpoint_from_a_gpu_resumes_without_one(tmp_path, monkeypatch):
    weight = torch.nn.Parameter(torch.ones(2))
    with monkeypatch.context() as patch:
        patch.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        loop._Checkpoint(tmp_path / "1.pt", [weight], {}).save(7, finished=True)
    weight.data.zero_()
    assert (loop._Checkpoint(tmp_path / "1.pt", [weight], {}).restore(), weight.sum().item()) == (7, 2)


def test_an_int8_graph_is_kept_only_if_the_file_itself_says_what_the_model_says(
    recipe, tmp_path, monkeypatch
):
    model = train(TrainingData(EXAMPLES), replace(recipe, min_steps=50, encoder_rate=1e-3, head_rate=2e-2))
    monkeypatch.setattr(onnx_export, "SMALLEST", 0)
    monkeypatch.setattr("extraction.models.methods.gpu_name", lambda: "NVIDIA A10")
    monkeypatch.setattr(devices, "has_bf16", lambda: True)
    monkeypatch.setattr(onnx_export, "EXACT", 1e-4)  # which bf16 in the check would miss
    for faithful in (True, False):
        model.save(folder := tmp_path / json.dumps(faithful))
        if not faithful:
            monkeypatch.setattr(onnx_graph, "quantize", lambda traced, path: path.write_text("garbage"))
        onnx_export.add_graphs(folder, EXAMPLES)
        graph = (folder / files.ENCODER).read_bytes()
        assert (b"MatMulInteger" in graph, b"MatMul" in graph) == (faithful, True)
