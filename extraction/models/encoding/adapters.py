"""LoRA: training a low-rank change to each linear layer, and adding it to the layer's weights at the end.

The weights themselves then need no gradient and no optimizer state, and can stay in bf16. That spares a third of a
step's matrix products and most of its memory, and the saved model is an ordinary one.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import Tensor, nn

from extraction.models.encoding.devices import has_bf16


class Adapted(nn.Module):
    """A linear layer that stays as it is, plus `down @ up`."""

    def __init__(self, layer: nn.Linear, rank: int) -> None:
        super().__init__()
        self.layer, here = layer, layer.weight.device
        self.down = nn.Parameter(torch.randn(layer.in_features, rank, device=here) / layer.in_features**0.5)
        self.up = nn.Parameter(torch.zeros(rank, layer.out_features, device=here))

    def forward(self, input: Tensor) -> Tensor:
        rows = input.flatten(0, -2)
        output: Tensor = self.layer(rows)
        output.addmm_(rows @ self.down, self.up.to(output.dtype))
        return output.view(*input.shape[:-1], -1)


@contextmanager
def adapted(model: nn.Module, rank: int) -> Iterator[None]:
    """Inside the block, train adapters in place of the linear layers that are not frozen, and nothing else."""
    places = [
        (parent, name, child)
        for parent in model.modules()
        for name, child in parent.named_children()
        if type(child) is nn.Linear and child.weight.requires_grad
    ]
    model.requires_grad_(False).to(torch.bfloat16 if has_bf16() else torch.float32)
    for parent, name, layer in places:
        setattr(parent, name, Adapted(layer, rank))
    yield
    for parent, name, layer in places:
        adapter = getattr(parent, name)
        layer.float().weight.data += (adapter.down @ adapter.up).data.T
        setattr(parent, name, layer)
    model.float()
