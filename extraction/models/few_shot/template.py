"""TemplateNER: an encoder-decoder scores "X is a LABEL entity" for each span X.

The text is encoded once and the spans are scored in batches. Each first gets only "X is not …", and just those
that fail it get a template for every label.
"""

import random
from collections.abc import Sequence
from typing import Any

import torch
from transformers.modeling_outputs import BaseModelOutput

from extraction.chunks import chunks
from extraction.models.encoding.alignment import Aligner
from extraction.models.few_shot.seq2seq import Seq2Seq, Seq2SeqExample
from extraction.spans import Example, Span, without_overlaps
from extraction.text import is_unspaced

LONGEST = 15  # tokens
NEGATIVES = 1.5  # for each positive
BATCH = 64
DOUBTED = 0.6  # the chance of "not", under which a span may be an entity


def _template(wording: str, label: str | None) -> str:
    return f"{wording} is a {label} entity" if label else f"{wording} is not a named entity"


def _stretches(text: str) -> list[tuple[int, int]]:
    tokens = Aligner(None, by_character=is_unspaced(text)).tokenize(text)
    return [(start, end) for at, start in enumerate(tokens.starts) for end in tokens.ends[at : at + LONGEST]]


class Templates(Seq2Seq):
    def training_examples(self, example: Example, rng: random.Random) -> list[Seq2SeqExample]:
        """Write a template for each entity, and for some spans that are none."""
        text, right = example.text, {(span.start, span.end): span.label for span in example.entities}
        others = [stretch for stretch in _stretches(text) if stretch not in right]
        # Mostly short ones, as entities are: a long stretch is too easy a no.
        count = int(NEGATIVES * max(len(right), 1) + rng.random())
        negatives = (
            rng.choices(others, [1 / (end - start) for start, end in others], k=count) if others else []
        )
        return [
            Seq2SeqExample(text, _template(text[start:end], right.get((start, end))))
            for start, end in [*right, *negatives]
        ]

    def _endings(self, hidden: Any, wordings: Sequence[str], label: str | None) -> torch.Tensor:
        """For each wording, the log chance of what follows "X is" in this label's template."""
        scores = []
        for part in chunks(wordings, BATCH):
            encoded = BaseModelOutput(last_hidden_state=hidden.expand(len(part), -1, -1))
            probabilities = self.log_probabilities(
                [_template(wording, label) for wording in part], encoder_outputs=encoded
            )
            openings = self.tokens([f"{wording} is" for wording in part])
            shared = openings.attention_mask.sum(1) - 1  # less the end mark
            scores.append(
                (
                    probabilities
                    * (torch.arange(probabilities.shape[1], device=shared.device) >= shared[:, None])
                ).sum(1)
            )
        return torch.cat(scores)

    def find(self, text: str) -> list[Span]:
        """Score every span's templates."""
        if not (stretches := _stretches(text)):
            return []
        hidden = self.model.get_encoder()(input_ids=self.tokens([text]).input_ids).last_hidden_state
        stretches.sort(key=lambda stretch: stretch[1] - stretch[0])
        nothing = self._endings(hidden, [text[start:end] for start, end in stretches], None)
        if not (doubted := (nothing.exp() < DOUBTED).nonzero().flatten().tolist()):
            return []
        wordings = [text[slice(*stretches[index])] for index in doubted]
        scores = torch.stack(
            [nothing[doubted], *(self._endings(hidden, wordings, label) for label in self.card.labels)], 1
        )
        probabilities, best = scores.softmax(1).max(1)
        spans = [
            Span(stretches[index][0], stretches[index][1], self.card.labels[choice - 1], probability)
            for index, choice, probability in zip(doubted, best.tolist(), probabilities.tolist(), strict=True)
            if choice
        ]
        return without_overlaps(sorted(spans, key=lambda span: -(span.confidence or 0)))


fit = Templates.fit
