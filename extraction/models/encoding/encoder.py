"""The pretrained encoder: token ids in, one vector a token out."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

import torch
import transformers
from cachetools import LRUCache
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from extraction.errors import Refused, gettext_noop
from extraction.models.encoding.dropout import use_cheap_dropout
from extraction.models.encoding.length_buckets import BATCH_TOKENS, by_budget
from extraction.models.encoding.targets import InputWindow
from extraction.models.inference import onnx_graph
from extraction.models.inference.smooth_quant import smooth

_ = gettext_noop
CACHE_BYTES = 600 * 2**20  # of a frozen encoder's outputs

transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@cache
def device() -> torch.device:
    """Choose the GPU if there is one."""
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


@cache
def has_bf16() -> bool:
    """Say whether the device computes in bf16. Where bf16 is only emulated, it is slower than fp32."""
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return bool(torch.cpu._is_avx512_bf16_supported())


def half_precision() -> torch.autocast:
    """Compute in bf16 inside the block, where that is faster."""
    return torch.autocast(device().type, torch.bfloat16, enabled=has_bf16())


class Encoder(nn.Module):
    def __init__(self, folder: Path, depths: Sequence[float] = (1.0,), keep_layers: int = 0) -> None:
        """The outputs of the layers at these depths, from 0 to 1, stand side by side."""
        super().__init__()
        try:
            self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
            # Naming the attention keeps a config file from naming code to fetch for it.
            self.model = transformers.AutoModel.from_pretrained(
                folder, trust_remote_code=False, dtype=torch.float32, attn_implementation="sdpa"
            )
        except (OSError, ValueError) as error:
            message = _("%(folder)s does not hold an encoder that can be loaded (%(cause)s).")
            raise Refused("bad_encoder", message, folder=str(folder), cause=str(error)[:200]) from error
        self.folder = folder
        self.model.pooler = None  # only for whole sentences
        use_cheap_dropout(self.model)
        config = self.model.config
        if 0 < keep_layers < config.num_hidden_layers:
            del self._stack()[keep_layers:]
            config.num_hidden_layers = keep_layers
        self._layers = sorted({round(depth * config.num_hidden_layers) for depth in depths})
        self.width: int = config.hidden_size * len(self._layers)
        # Less the two special tokens. RoBERTa claims 514 positions and can use 512.
        self.window: int = min(config.max_position_embeddings, 512) - 2
        self.batch_tokens = BATCH_TOKENS * (4 if device().type == "cuda" else 1)  # when it only reads
        self._graph: onnx_graph.Hidden | None = None
        self._remembered: LRUCache[tuple[int, ...], Tensor] | None = None

    def _stack(self) -> nn.ModuleList:
        count = self.model.config.num_hidden_layers
        return next(m for m in self.model.modules() if isinstance(m, nn.ModuleList) and len(m) == count)

    def freeze(self, layers: int | Literal["all"]) -> None:
        """Freeze the embeddings and the lowest layers. Frozen whole, it reads each text once and remembers it."""
        count = self.model.config.num_hidden_layers
        layers = max(count, 1) if layers == "all" else layers
        if layers:
            self.model.requires_grad_(False)
            self._stack()[layers:].requires_grad_(True)
        if layers >= max(count, 1) and self._remembered is None:
            self._remembered = LRUCache(CACHE_BYTES, lambda hidden: hidden.nbytes)
            self.for_prediction()

    def for_prediction(self) -> None:
        """Round the weights where that is faster, so it cannot be trained afterwards."""
        if has_bf16():
            self.to(torch.bfloat16)

    def _encode(self, rows: Sequence[InputWindow]) -> Tensor:
        tokenizer = self.tokenizer
        first, last, pad = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id
        contexts = ([*row.context, last] if row.context else [] for row in rows)
        whole = [[first, *context, *row.ids, last] for context, row in zip(contexts, rows, strict=True)]
        longest = max(map(len, whole))
        ids = torch.tensor([tokens + [pad] * (longest - len(tokens)) for tokens in whole], device=device())
        with half_precision():
            hidden = (self._graph or self._hidden)(ids, ids != pad)
        if any(row.context for row in rows):
            texts = [
                each[len(tokens) - 1 - len(row.ids) : len(tokens) - 1]
                for each, tokens, row in zip(hidden, whole, rows, strict=True)
            ]
            return pad_sequence(texts, batch_first=True)
        return hidden[:, 1 : 1 + max(len(row.ids) for row in rows)]  # (batch, tokens, width)

    def _hidden(self, ids: Tensor, mask: Tensor) -> Tensor:
        only_top = self._layers == [self.model.config.num_hidden_layers]
        output = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=not only_top)
        parts = [output.last_hidden_state] if only_top else [output.hidden_states[n] for n in self._layers]
        return torch.cat(parts, -1) if len(parts) > 1 else torch.as_tensor(parts[0])

    def export(self, path: Path, typical: Sequence[str]) -> None:
        """Write the encoder as an int8 graph. That changes the weights, so load one only for this."""
        self.model.set_attn_implementation("eager")
        read = [
            self.tokenizer(text, truncation=True, max_length=self.window, return_tensors="pt")
            for text in typical
        ]
        smooth(self.model, lambda: [self._hidden(each.input_ids, each.attention_mask) for each in read])
        onnx_graph.export(self.model, self._hidden, path)

    def serve_from(self, path: Path) -> None:
        """Run a graph in place of the weights. It can neither be trained nor saved afterwards."""
        self._graph, self.batch_tokens = onnx_graph.load(path), onnx_graph.BATCH_TOKENS
        self.model.to("meta")

    def remember(self, rows: Sequence[InputWindow]) -> list[Tensor]:
        """Give each row's output, if the encoder is frozen whole. Many rows at once are read faster."""
        if self._remembered is None:
            return []
        self.eval()
        keys = [(*row.ids, -1, *row.context) for row in rows]
        known = {key: self._remembered[key] for key in keys if key in self._remembered}
        new = list({key: row for key, row in zip(keys, rows, strict=True) if key not in known}.items())
        for group in by_budget([len(key) for key, _row in new], self.batch_tokens):
            with torch.no_grad():
                hidden = self._encode([new[index][1] for index in group]).to(torch.bfloat16)
            for (key, row), output in zip((new[index] for index in group), hidden, strict=True):
                known[key] = self._remembered[key] = output[: len(row.ids)].clone()
        return [known[key] for key in keys]

    def forget(self) -> None:
        """Drop the remembered outputs."""
        if self._remembered is not None:
            self._remembered.clear()

    def forward(self, rows: Sequence[InputWindow]) -> Tensor:
        remembered = self.remember(rows)
        return pad_sequence(remembered, batch_first=True) if remembered else self._encode(rows)

    def save(self, folder: Path) -> None:
        """Write the weights and the tokenizer."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
