"""Dropout without drawing a number for every value, which on a CPU costs a tenth of a training step."""

from functools import cache

import torch
from torch import Tensor, nn

_DRAWN = 2**22


@cache
def _drawn(probability: float, dtype: torch.dtype) -> Tensor:
    kept = torch.rand(_DRAWN, generator=torch.Generator().manual_seed(0)) >= probability
    return (kept / (1 - probability)).to(dtype)


class CheapDropout(nn.Dropout):
    """Takes its mask from a random place in one long mask."""

    def forward(self, input: Tensor) -> Tensor:
        size = input.numel()
        if not (self.training and input.is_cpu and 0 < self.p < 1 and size <= _DRAWN // 2):
            return super().forward(input)
        start = int(torch.randint(_DRAWN - size, ()))
        return input * _drawn(self.p, input.dtype)[start : start + size].view(input.shape)


def use_cheap_dropout(model: nn.Module) -> None:
    """Replace a model's dropout layers."""
    for module in list(model.modules()):
        for name, child in module.named_children():
            if type(child) is nn.Dropout:
                setattr(module, name, CheapDropout(child.p).train(child.training))
