"""Opening a pretrained folder with transformers. No code in it, or named by it, is ever run."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import torch
import transformers

from extraction.errors import Refused, gettext_noop
from extraction.models.encoding.devices import device

_ = gettext_noop
_LFS_POINTER = b"version https://git-lfs"
_BERT_VOCABULARY = (
    "albert",
    "roformer",
)  # their Chinese models come with BERT's, whatever their class expects

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@contextmanager
def refusing(folder: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a folder into a refusal that names the cause."""
    try:
        yield
    except (Refused, torch.OutOfMemoryError):
        raise
    except Exception as error:  # damaged files fail in many ways, in several libraries
        small = (path for path in folder.glob("*") if path.is_file() and path.stat().st_size < 1000)
        if pointers := sorted(path.name for path in small if path.read_bytes().startswith(_LFS_POINTER)):
            message = _(
                "%(name)s in %(folder)s is only a Git LFS pointer. Run “git lfs pull” in that folder."
            )
            raise Refused("bad_encoder", message, name=", ".join(pointers), folder=str(folder)) from error
        message = _("%(folder)s does not hold an encoder that can be loaded (%(cause)s).")
        raise Refused("bad_encoder", message, folder=str(folder), cause=str(error)[:200]) from error


def load_tokenizer(folder: Path) -> Any:
    """Open an encoder's tokenizer, or refuse the folder. This is quick, as it reads no weights."""
    with refusing(folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        kind: Any = transformers.AutoTokenizer
        if config.model_type in _BERT_VOCABULARY and (folder / "vocab.txt").exists():
            kind = transformers.BertTokenizer
        tokenizer = kind.from_pretrained(folder, trust_remote_code=False)
        tokenizer.backend_tokenizer.no_truncation()
        tokenizer.backend_tokenizer.no_padding()
        if tokenizer.vocab_size <= len(tokenizer.all_special_ids):
            message = _(
                "%(folder)s has no vocabulary. Copy the encoder's tokenizer.json, vocab.txt or SentencePiece model into it."
            )
            raise Refused("bad_encoder", message, folder=str(folder))
        marks = (tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id)
        if config.is_encoder_decoder or None in marks:
            message = _("%(folder)s holds a %(kind)s model. Name an encoder like BERT or RoBERTa.")
            raise Refused("bad_encoder", message, folder=str(folder), kind=config.model_type)
        if tokenizer.vocab_size > config.vocab_size:
            message = _(
                "The vocabulary in %(folder)s is larger than the encoder's, so it belongs to another."
            )
            raise Refused("bad_encoder", message, folder=str(folder))
    return tokenizer


def count_layers(folder: Path) -> int:
    """Count an encoder's layers, without reading its weights."""
    with refusing(folder):
        return int(transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False).num_hidden_layers)


def load_model(kind: Any, folder: Path, keep_layers: int = 0) -> Any:
    """Open a model of one of transformers' Auto classes in fp32, perhaps with only its lowest layers."""
    with refusing(folder):
        config = transformers.AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if keep_layers and keep_layers < config.num_hidden_layers:
            config.num_hidden_layers = keep_layers
            if getattr(config, "layer_types", None):
                config.layer_types = config.layer_types[:keep_layers]

        def load(attention: str) -> Any:
            # Naming the attention keeps a config file from naming code to fetch for it.
            # With kernels on, training on a GPU would download native code from the hub and run it.
            model, loaded = kind.from_pretrained(
                folder,
                config=config,
                trust_remote_code=False,
                use_kernels=False,
                dtype=torch.float32,
                attn_implementation=attention,
                output_loading_info=True,
            )
            if 2 * len(loaded["missing_keys"]) > len(model.state_dict()):  # those would be drawn at random
                message = _("The weights in %(folder)s do not fit its config.json.")
                raise Refused("bad_encoder", message, folder=str(folder))
            return model

        # On a CPU, plain attention is up to three times faster than the fused kind, which not every architecture has.
        if device().type == "cuda":
            with suppress(ValueError):
                return load("sdpa")
        return load("eager")
