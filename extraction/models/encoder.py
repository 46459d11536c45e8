"""The pretrained encoder: fetching it, and token ids in, one vector a token out."""

import io
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import huggingface_hub
import torch
import transformers
from torch import Tensor, nn
from tqdm.auto import tqdm

from extraction.errors import Refused, gettext_noop

_ = gettext_noop
_FILES = ["config.json", "tokenizer*", "special_tokens_map.json", "vocab.*", "merges.txt", "*.model"]

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def has_bf16() -> bool:
    """Where bf16 is only emulated, it is slower than fp32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def _has_weights(folder: Path) -> bool:
    return any(folder.glob("model*.safetensors")) or (folder / "pytorch_model.bin").exists()


def fetch(name: str, progress: Callable[[float], None] = lambda share: None) -> Path:
    """The folder that holds an encoder, downloaded on first use."""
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
            "The encoder %(name)s could not be fetched (%(cause)s). Check the name and the network, or name a folder."
        )
        raise Refused("encoder_unavailable", message, name=name, cause=type(error).__name__) from error
    return folder


class Encoder(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            self.model = transformers.AutoModel.from_pretrained(
                folder, trust_remote_code=False, dtype=torch.float32
            )
        except (OSError, ValueError) as error:
            message = _("%(folder)s does not hold an encoder that can be loaded (%(cause)s).")
            raise Refused("bad_encoder", message, folder=str(folder), cause=str(error)[:200]) from error
        self.model.pooler = None  # only for whole sentences
        self.width: int = self.model.config.hidden_size
        # Less the two special tokens. RoBERTa claims 514 positions and can use 512.
        self.window: int = min(self.model.config.max_position_embeddings, 512) - 2

    def forward(self, rows: Sequence[Sequence[int]]) -> Tensor:
        tokenizer, longest = self.tokenizer, max(map(len, rows))
        first, last, pad = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id
        ids = torch.tensor(
            [[first, *row, last] + [pad] * (longest - len(row)) for row in rows], device=device()
        )
        with torch.autocast(device().type, torch.bfloat16, enabled=has_bf16()):
            hidden: Tensor = self.model(input_ids=ids, attention_mask=ids != pad).last_hidden_state
        return hidden[:, 1:-1].float()  # (batch, tokens, width)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
