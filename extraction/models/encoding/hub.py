"""Fetching pretrained encoders."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub
from tqdm.auto import tqdm

from extraction.errors import Refused, gettext_noop

_ = gettext_noop
_FILES = ["config.json", "tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors")) or (folder / "pytorch_model.bin").exists()


def fetch(name: str, progress: Callable[[float], None] = lambda share: None) -> Path:
    """Find the folder that holds an encoder, downloaded on first use."""
    if Path(name).is_dir():
        return Path(name)

    class Bar(tqdm):  # type: ignore[type-arg]  # generic only in its stubs
        def __init__(self, *args: Any, **options: Any) -> None:
            options.pop("name", None)
            options.update(file=io.StringIO(), disable=False)
            super().__init__(*args, **options)

        def display(self, *args: Any, **options: Any) -> None:
            if self.unit == "B" and self.total:
                progress(self.n / self.total)

    try:
        # Look in the cache first, so that a machine with no way out never waits for the hub.
        cached = huggingface_hub.try_to_load_from_cache(name, "config.json")
        if isinstance(cached, str) and _has_weights(Path(cached).parent):
            return Path(cached).parent
        for weights in ("model*.safetensors*", "pytorch_model.bin"):
            folder = Path(
                huggingface_hub.snapshot_download(name, allow_patterns=[*_FILES, weights], tqdm_class=Bar)
            )
            if _has_weights(folder):
                break
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's
        message = _(
            "The encoder %(name)s could not be fetched (%(cause)s). Check the name and the network. "
            "For a mirror of the hub, set HF_ENDPOINT and HF_HUB_DISABLE_XET=1. "
            "Or download it elsewhere, from ModelScope for example, and name its folder."
        )
        raise Refused("encoder_unavailable", message, name=name, cause=type(error).__name__) from error
    return folder
