"""Tracing a network into an ONNX graph, and rounding that to int8, the fastest way to run it on a CPU."""

import gc
import logging
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import torch
from torch import Tensor, nn

from extraction.models.encoding.devices import full_precision

_QUANTIZED = ["MatMul", "Attention"]


class _Traced(nn.Module):
    def __init__(self, owner: nn.Module, function: Callable[..., Tensor]) -> None:
        super().__init__()
        self.owner, self._function = owner, function

    def forward(self, *inputs: Tensor) -> Tensor:
        return self._function(*inputs)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporters chatter, through warnings and the root logger."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        logging.disable(logging.WARNING)
        try:
            yield
        finally:
            logging.disable(logging.NOTSET)


def trace(owner: nn.Module, function: Callable[..., Tensor], inputs: dict[str, Tensor], path: Path) -> None:
    """Write a function of (batch, tokens, …) inputs as a graph. `owner` holds its weights, on the CPU in fp32."""
    with _quietly(), full_precision():
        torch.onnx.export(
            _Traced(owner, function).eval(),
            tuple(inputs.values()),
            path,
            input_names=list(inputs),
            dynamic_axes={name: {0: "batch", 1: "tokens"} for name in inputs},
            dynamo=False,
        )


def quantize(traced: Path, path: Path) -> None:
    """Write a traced encoder again, fused and with int8 weights."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic
    from onnxruntime.transformers.fusion_options import FusionOptions
    from onnxruntime.transformers.optimizer import optimize_model

    fusions, fused = FusionOptions("bert"), str(traced.with_name("fused.onnx"))
    fusions.enable_skip_layer_norm = False  # the fused step takes eight times as long as its two parts
    with _quietly():
        optimized = optimize_model(str(traced), "bert", opt_level=0, optimization_options=fusions)
        optimized.save_model_to_file(
            fused, use_external_data_format=True
        )  # in one file, it takes two more copies
        del optimized
        gc.collect()
        # 7-bit weights cannot overflow on a CPU without VNNI, so the graph may be served on any machine.
        quantize_dynamic(
            fused,
            path,
            _QUANTIZED,
            per_channel=True,
            reduce_range=True,
            extra_options={"DefaultTensorType": onnx.TensorProto.FLOAT},
        )
