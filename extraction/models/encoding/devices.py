"""Where torch computes: on a GPU that this build of torch supports, or else on the CPU."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache

import torch

from extraction.errors import Refused, gettext_noop
from extraction.models.encoding.length_buckets import BATCH_TOKENS

_ = gettext_noop
FEWEST_TOKENS = 16

log = logging.getLogger(__name__)
_exact = ContextVar("exact", default=False)


@cache
def device() -> torch.device:
    """Choose the GPU if there is one that works."""
    if not torch.cuda.is_available():
        return torch.device("cpu")
    try:
        # A card that is too old for this build counts as available, and fails at its first sum.
        probe = torch.ones(2, 2, device="cuda")
        (probe @ probe).sum().item()
    except RuntimeError as error:
        log.warning("The GPU cannot be used, so the CPU is (%s)", str(error).partition("\n")[0])
        return torch.device("cpu")
    return torch.device("cuda")


def device_name() -> str:
    """Name the device for people."""
    return torch.cuda.get_device_name() if device().type == "cuda" else "CPU"


@cache
def has_bf16() -> bool:
    """Say whether the device computes in bf16. Where bf16 is only emulated, it is slower than fp32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def half_precision() -> torch.autocast:
    """Compute in bf16 inside the block, where that is faster."""
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bf16() and not _exact.get())


@contextmanager
def full_precision() -> Iterator[None]:
    """Turn `half_precision` off inside the block, for a graph that is traced or checked."""
    token = _exact.set(True)
    try:
        yield
    finally:
        _exact.reset(token)


class TokenBudget:
    """How many tokens go through the network at once. It is halved each time that the GPU runs out of memory."""

    def __init__(self, tokens: int = BATCH_TOKENS) -> None:
        self.tokens = tokens

    def run[T](self, work: Callable[[int], T]) -> T:
        """Call `work` with the budget, and again with less until it fits. It must be safe to repeat."""
        while self.tokens >= FEWEST_TOKENS:
            try:
                return work(self.tokens)
            except torch.OutOfMemoryError:
                self.tokens //= 2
            torch.cuda.empty_cache()  # only here, since the error's traceback held the tensors
        self.tokens = BATCH_TOKENS  # a shared encoder may be asked again, once there is room
        message = _(
            "The GPU has too little free memory for even one text. Free some, choose a smaller encoder, "
            "or set CUDA_VISIBLE_DEVICES to nothing to use the CPU."
        )
        raise Refused("out_of_gpu_memory", message)
