"""LightNER: a frozen encoder-decoder with learned prompts in its attention, which points at start, end and label.

The prompts are extra positions whose input to every layer is learned, so each layer's attention has keys and
values of their own.
"""

import random
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.devices import device, half_precision
from extraction.models.few_shot.seq2seq import IGNORED, Seq2Seq, Seq2SeqExample
from extraction.spans import Example, Span, without_overlaps

PROMPTS = 10
MOST_ENTITIES = 20


class Pointer(Seq2Seq):
    """Its choices are: 0 to stop, then the labels, then the text's tokens."""

    def __init__(self, card: ModelCard, folder: Path) -> None:
        super().__init__(card, folder)
        self.model.requires_grad_(False)
        table = self.model.get_input_embeddings().weight
        names = [self.tokenizer(name, add_special_tokens=False).input_ids for name in ("end", *card.labels)]
        # A label starts as its name.
        self.own["words"] = torch.stack([table[ids].mean(0) for ids in names]) / table.std()
        self.own["aim"] = torch.eye(table.shape[1]).repeat(2, 1, 1)  # one for tokens, one for words
        for side in ("encoder", "decoder"):
            stack = getattr(self.model, f"get_{side}")()
            layers = next(module for module in stack.children() if isinstance(module, nn.ModuleList))
            self.own[side] = torch.randn(len(layers), PROMPTS, table.shape[1])
            for depth, layer in enumerate(layers):
                layer.register_forward_pre_hook(partial(self._prompt, side, depth))

    def _prompt(self, side: str, depth: int, layer: nn.Module, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        hidden, *others = arguments
        # At the size of the layer's other inputs, which differs by orders between models.
        learned = (
            self.own[side][depth].expand(len(hidden), -1, -1)
            * hidden[:, PROMPTS].detach().std(-1)[:, None, None]
        )
        return torch.cat([learned, hidden[:, PROMPTS:]], 1), *others

    def _places(self, text: str) -> list[tuple[int, int]]:
        offsets = self.tokens([text], return_offsets_mapping=True).offset_mapping[0].tolist()
        return [(end - len(text[start:end].lstrip()), end) for start, end in offsets]

    def training_examples(self, example: Example, rng: random.Random) -> list[Seq2SeqExample]:
        """Pair the text with the choices that point at its entities."""
        places, first, choices = self._places(example.text), len(self.own["words"]), []
        for span in example.entities:
            if inside := [
                at for at, (start, end) in enumerate(places) if span.start < end > start < span.end
            ]:
                choices += [first + inside[0], first + inside[-1], 1 + self.card.labels.index(span.label)]
        return [Seq2SeqExample(example.text, [*choices, 0])]

    def _read(self, texts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        read, table = self.tokens(texts), self.model.get_input_embeddings()
        mask = nn.functional.pad(read.attention_mask, (PROMPTS, 0), value=1)
        embedded = table(read.input_ids)
        hidden = self.model.get_encoder()(
            inputs_embeds=nn.functional.pad(embedded, (0, 0, PROMPTS, 0)), attention_mask=mask
        )
        options = torch.cat(
            [self.own["words"].expand(len(texts), -1, -1) * embedded.std().item(), embedded], 1
        )
        return hidden.last_hidden_state, mask, options  # options: (batch, choices, width)

    def _next(self, hidden: Tensor, mask: Tensor, options: Tensor, so_far: Tensor) -> Tensor:
        """(batch, steps + 1, choices): the logits of each choice, after each of those made so far."""
        said = options.gather(
            1, nn.functional.pad(so_far, (1, 0))[..., None].expand(-1, -1, options.shape[-1])
        )
        state = self.model.get_decoder()(
            inputs_embeds=nn.functional.pad(said, (0, 0, PROMPTS, 0)),
            encoder_hidden_states=hidden,
            encoder_attention_mask=mask,
            use_cache=False,
        ).last_hidden_state[:, PROMPTS:]
        normal = partial(nn.functional.layer_norm, normalized_shape=state.shape[-1:])
        at_tokens, at_words = (normal(state) @ aim / state.shape[-1] ** 0.5 for aim in self.own["aim"])
        tokens = (at_tokens @ normal(hidden[:, PROMPTS:]).mT).masked_fill(mask[:, None, PROMPTS:] == 0, -1e4)
        return torch.cat([at_words @ normal(self.own["words"]).T, tokens], -1)

    def loss(self, batch: Sequence[Seq2SeqExample], progress: float) -> Tensor:
        """Compute each example's loss over its choices."""
        choices = [torch.tensor(pair.target, device=device()) for pair in batch]
        right = nn.utils.rnn.pad_sequence(choices, batch_first=True, padding_value=IGNORED)
        with half_precision():
            logits = self._next(*self._read([pair.text for pair in batch]), right[:, :-1].clamp(min=0))
        return nn.functional.cross_entropy(logits.float().mT, right, reduction="none").sum(1)

    def find(self, text: str) -> list[Span]:
        """Decode greedily: a start, an end and a label at a time."""
        read, places, first = self._read([text]), self._places(text), len(self.own["words"])
        choices: list[int] = []
        spans, earliest = [], first
        while len(choices) < 3 * MOST_ENTITIES:
            logits = self._next(*read, torch.tensor([choices], dtype=torch.long, device=read[0].device))[
                0, -1
            ]
            step = len(choices) % 3  # a start or the stop; an end, not before its start; a label
            legal = [[0, *range(earliest, len(logits))], range(earliest, len(logits)), range(1, first)][step]
            if not (choice := max(legal, key=logits.tolist().__getitem__)):
                break
            choices.append(choice)
            if step == 2:
                start, end = places[choices[-3] - first][0], places[choices[-2] - first][1]
                if start < end:
                    spans.append(Span(start, end, self.card.labels[choice - 1], 1.0))
            else:
                earliest = choice + step
        return without_overlaps(spans)


fit = Pointer.fit
