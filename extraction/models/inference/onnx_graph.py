"""The encoder as a static int8 graph, which is the fastest way to serve it on a CPU, with bf16 or without."""

import logging
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path

import onnxruntime
import torch
from torch import Tensor, nn

FILE = "graph.onnx"
BATCH_TOKENS = 512  # what passes between its steps then stays in the processor's cache
_QUANTIZED = ["MatMul", "Attention"]

Hidden = Callable[[Tensor, Tensor], Tensor]  # token ids and their mask to (batch, tokens, width)


class _Traced(nn.Module):
    def __init__(self, model: nn.Module, hidden: Hidden) -> None:
        super().__init__()
        self.model, self._hidden = model, hidden

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        return self._hidden(ids, mask)


def export(model: nn.Module, hidden: Hidden, path: Path) -> None:
    """Trace, fuse and quantize an encoder.

    `hidden` runs `model`, which must be on the CPU in fp32, with plain attention.
    """
    import onnx
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    ids, mask = torch.full((2, 8), 5), torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
    axes = {name: {0: "batch", 1: "tokens"} for name in ("ids", "mask")}
    fusions = FusionOptions("bert")
    fusions.enable_skip_layer_norm = False  # the fused step takes eight times as long as its two parts
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)  # the exporters chatter through the root logger
        try:
            traced, fused = f"{scratch}/traced.onnx", f"{scratch}/fused.onnx"
            torch.onnx.export(
                _Traced(model, hidden).eval(),
                (ids, mask),
                traced,
                input_names=list(axes),
                dynamic_axes=axes,
                dynamo=False,
            )
            optimize_model(traced, "bert", opt_level=0, optimization_options=fusions).save_model_to_file(
                fused
            )
            # 7-bit weights cannot overflow on a CPU without VNNI, so the graph may be served on any machine.
            quantize_dynamic(
                fused,
                path,
                _QUANTIZED,
                per_channel=True,
                reduce_range=True,
                extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
            )
        finally:
            logging.disable(logging.NOTSET)


def load(path: Path) -> Hidden:
    """Open a graph, as a function from token ids to vectors."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.add_session_config_entry("session.force_spinning_stop", "1")  # the head needs the cores next
    session = onnxruntime.InferenceSession(
        path, options, providers=["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
    return lambda ids, mask: torch.from_numpy(
        session.run(None, {"ids": ids.numpy(), "mask": mask.long().numpy()})[0]
    )
