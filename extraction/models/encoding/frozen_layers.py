"""Running an encoder's frozen lower layers once for each text, however often it is read."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

from cachetools import LRUCache
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

CACHE_BYTES = 400 * 2**20  # 270,000 tokens of a base-sized encoder

Outputs = LRUCache[tuple[Hashable, ...], Tensor]  # by the layers' name and the token ids


def no_outputs() -> Outputs:
    """Make an empty cache, which a teacher and its student can share."""
    return LRUCache(CACHE_BYTES, lambda hidden: hidden.nbytes)


class FrozenLayers:
    """Takes over the layers' `forward`, since each architecture calls its layers in a way of its own."""

    def __init__(self, layers: Sequence[nn.Module], name: Hashable, outputs: Outputs) -> None:
        """Layers with the same `name` must have the same weights."""
        self._layers, self._name, self._outputs = layers, name, outputs
        self._known: Tensor | None = None  # for the batch that is being read
        self._last: Any = None  # what the top one gave last: a tensor, or a tuple that starts with one
        for layer in layers:
            layer.forward = partial(self._forward, layer.forward)

    def _forward(self, forward: Callable[..., Any], *inputs: Any, **options: Any) -> Any:
        if self._known is None:
            self._last = forward(*inputs, **options)
            return self._last
        return (self._known, *self._last[1:]) if isinstance(self._last, tuple) else self._known

    def run(self, rows: Sequence[Sequence[int]], encode: Callable[[], Tensor]) -> Tensor:
        """Call `encode`, which sends these rows of token ids through the whole encoder."""
        keys = [(self._name, *row) for row in rows]
        if self._last is not None and all(key in self._outputs for key in keys):
            self._known = pad_sequence([self._outputs[key] for key in keys], batch_first=True)
            try:
                return encode()
            finally:
                self._known = None
        hidden = encode()
        outputs = self._last[0] if isinstance(self._last, tuple) else self._last
        for key, row, output in zip(keys, rows, outputs, strict=True):
            self._outputs[key] = output[: len(row)].clone()
        return hidden

    def release(self) -> None:
        """Give the layers their own `forward` back."""
        for layer in self._layers:
            del layer.forward
