"""SmoothQuant: evening out each layer's input before it is rounded to 8 bits.

A few of a transformer's features are tens of times larger than the rest, and one scale for all of them leaves the
rest only a few bits. Dividing such a feature, and multiplying its weights, changes nothing but that.
"""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

STRENGTH = 0.5  # 1 would make every feature alike, and leave all the trouble to the weights


@torch.no_grad()
def smooth(model: nn.Module, run: Callable[[], object]) -> None:
    """Rescale each linear layer's inputs and weights. `run` sends typical texts through the model."""
    peaks: dict[nn.Linear, Tensor] = {}

    def note(layer: nn.Linear, inputs: tuple[Tensor]) -> None:
        peak = inputs[0].abs().flatten(0, -2).amax(0).float()
        peaks[layer] = torch.maximum(peaks.get(layer, peak), peak)

    def shrink(factors: Tensor, layer: nn.Linear, inputs: tuple[Tensor]) -> Tensor:
        return inputs[0] * factors

    hooks = [each.register_forward_pre_hook(note) for each in model.modules() if isinstance(each, nn.Linear)]
    run()
    for hook in hooks:
        hook.remove()
    for layer, peak in peaks.items():
        # Only the large ones shrink: a feature that was quiet in these texts may not be in others.
        scales = (peak / peak.median().clamp(min=1e-6)).clamp(min=1) ** STRENGTH
        layer.weight *= scales
        layer.register_forward_pre_hook(partial(shrink, 1 / scales))
