"""The pretrained encoder: token ids in, one vector a token out."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
import transformers
from cachetools import LRUCache
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from extraction.models.encoding.alignment import InputWindow
from extraction.models.encoding.devices import TokenBudget, device, half_precision, has_bf16
from extraction.models.encoding.dropout import use_cheap_dropout
from extraction.models.encoding.frozen_layers import FrozenLayers, Outputs
from extraction.models.encoding.length_buckets import BATCH_TOKENS, by_budget
from extraction.models.encoding.pretrained import load_model, load_tokenizer, refusing
from extraction.models.recipe import Frozen

CACHE_BYTES = 600 * 2**20  # of a frozen encoder's outputs


class Encoder(nn.Module):
    def __init__(self, folder: Path, depths: Sequence[float] = (1.0,), keep_layers: int = 0) -> None:
        """The outputs of the layers at these depths, from 0 to 1, stand side by side. It starts on the CPU."""
        super().__init__()
        self.folder = Path(folder)
        self.tokenizer = load_tokenizer(self.folder)
        self.model = load_model(transformers.AutoModel, self.folder, keep_layers)
        self.model.pooler = None  # only for whole sentences
        use_cheap_dropout(self.model)
        self._remembered: LRUCache[tuple[int, ...], Tensor] | None = None
        self._frozen: list[nn.Module] = []  # the lowest layers, if only some are
        self._lower: FrozenLayers | None = None
        self._budget = TokenBudget(BATCH_TOKENS * (4 if device().type == "cuda" else 1))  # when it only reads
        with refusing(self.folder), torch.no_grad():
            config = self.model.config
            self._layers = sorted({round(depth * config.num_hidden_layers) for depth in depths})
            # RoBERTa and its kin count positions from after the padding's, so they claim 514 and can use 512.
            skipped = getattr(getattr(self.model, "embeddings", None), "padding_idx", -1) + 1
            self.window: int = (
                min(config.max_position_embeddings - skipped, 512) - 2
            )  # less the special tokens
            self.width: int = self._encode([InputWindow([self.tokenizer.sep_token_id])]).shape[-1]

    def _stack(self) -> nn.ModuleList:
        """The layers, from the lowest. ALBERT has one for all, which is frozen whole or not at all."""
        lists = [module for module in self.model.modules() if isinstance(module, nn.ModuleList)]
        return next((m for m in lists if len(m) == self.model.config.num_hidden_layers), lists[0])

    def freeze(self, layers: Frozen) -> None:
        """Freeze the embeddings and the lowest layers. Frozen whole, it reads each text once and remembers it."""
        count = self.model.config.num_hidden_layers
        if isinstance(layers, str):
            layers = max(count, 1) if layers == "all" else count // 3
        if layers:
            self.model.requires_grad_(False)
        if 0 < layers < count:
            stack = list(self._stack().children())
            self._frozen = stack[: min(layers, len(stack) - 1)]
            for layer in stack[len(self._frozen) :]:
                layer.requires_grad_(True)
        if layers >= max(count, 1) and self._remembered is None:
            self._remembered = LRUCache(CACHE_BYTES, lambda hidden: hidden.nbytes)
            self.for_prediction()

    def train(self, mode: bool = True) -> Self:
        """Turn dropout on or off. Above frozen layers, it acts only in the others, so that their outputs can be kept."""
        super().train(mode and not self._frozen)
        if self._frozen:
            self._stack()[len(self._frozen) :].train(mode)
        return self

    @contextmanager
    def keeping_frozen_outputs(self, outputs: Outputs) -> Iterator[None]:
        """Inside the block, a text goes through the frozen layers only once, unless the head reads one of those."""
        if self._frozen and min(self._layers) >= len(self._frozen):
            self._lower = FrozenLayers(self._frozen, (self.folder, len(self._frozen)), outputs)
        try:
            yield
        finally:
            if self._lower:
                self._lower.release()
            self._lower = None

    def for_prediction(self) -> None:
        """Round the weights where that is faster, so it cannot be trained afterwards."""
        if has_bf16():
            self.to(torch.bfloat16)

    def _encode(self, rows: Sequence[InputWindow]) -> Tensor:
        tokenizer = self.tokenizer
        first, last, pad = tokenizer.cls_token_id, tokenizer.sep_token_id, tokenizer.pad_token_id
        whole = [row.framed(first, last) for row in rows]
        longest = max(map(len, whole))
        ids = torch.tensor(
            [tokens + [pad] * (longest - len(tokens)) for tokens in whole], device=self.model.device
        )
        with half_precision():
            encode = partial(self.hidden, ids, (ids != pad).long())
            hidden = self._lower.run(whole, encode) if self._lower else encode()
        if any(row.context for row in rows):
            texts = [
                each[len(tokens) - 1 - len(row.ids) : len(tokens) - 1]
                for each, tokens, row in zip(hidden, whole, rows, strict=True)
            ]
            return pad_sequence(texts, batch_first=True)
        return hidden[:, 1 : 1 + max(len(row.ids) for row in rows)]  # (batch, tokens, width)

    def hidden(self, ids: Tensor, mask: Tensor) -> Tensor:
        """Compute (batch, tokens, width) of token ids with their special tokens."""
        only_top = self._layers == [self.model.config.num_hidden_layers]
        output = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=not only_top)
        parts = [output.last_hidden_state] if only_top else [output.hidden_states[n] for n in self._layers]
        return torch.cat(parts, -1) if len(parts) > 1 else torch.as_tensor(parts[0])

    def in_batches(
        self, rows: Sequence[InputWindow], read: Callable[[Sequence[InputWindow]], Any]
    ) -> Iterator[tuple[int, Any]]:
        """Yield each row's position with its part of what `read` gives for a batch. Like lengths go together."""

        @torch.no_grad()
        def outputs(group: list[int], tokens: int) -> list[tuple[int, Any]]:
            parts = ([group[at] for at in part] for part in by_budget([lengths[n] for n in group], tokens))
            return [pair for part in parts for pair in zip(part, read([rows[n] for n in part]), strict=True)]

        lengths = [len(row.ids) + len(row.context) for row in rows]
        for group in by_budget(lengths, self._budget.tokens):
            yield from self._budget.run(partial(outputs, group))

    def remember(self, rows: Sequence[InputWindow]) -> list[Tensor]:
        """Give each row's output, if the encoder is frozen whole. Many rows at once are read faster."""
        if self._remembered is None:
            return []
        self.eval()
        keys = [(*row.ids, -1, *row.context) for row in rows]
        known = {key: self._remembered[key] for key in keys if key in self._remembered}
        new = list({key: row for key, row in zip(keys, rows, strict=True) if key not in known}.items())
        for index, output in self.in_batches([row for _key, row in new], self._encode):
            key, row = new[index]
            known[key] = self._remembered[key] = output[: len(row.ids)].to(torch.bfloat16, copy=True)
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
