"""What the three encoder-decoder methods share. They are for comparison: they read only a text's start."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor, nn

from extraction.chunks import chunks
from extraction.models.card import ModelCard
from extraction.models.encoding.devices import device, half_precision
from extraction.models.encoding.dropout import use_cheap_dropout
from extraction.models.encoding.hub import fetch
from extraction.models.inference.prediction import Prediction
from extraction.models.recipe import Recipe
from extraction.models.training.auto_config import epochs_for
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.models.training.loop import TrainingPhase, fit, seeded
from extraction.spans import Example, Span, flatten

DEFAULT_MODEL = "google/flan-t5-small"  # English; for Chinese, name another
MAX_TOKENS = 256
IGNORED = -100


@dataclass(frozen=True)
class Seq2SeqExample:
    text: str
    target: Any

    def __len__(self) -> int:
        return min(len(self.text) // 2, MAX_TOKENS)  # about its tokens, for the size of a batch's parts


class Seq2Seq(nn.Module):
    def __init__(self, card: ModelCard, folder: Path) -> None:
        super().__init__()
        self.card = card
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=False)
        self.model = transformers.AutoModelForSeq2SeqLM.from_pretrained(
            folder, trust_remote_code=False, use_kernels=False, dtype=torch.float32
        )
        use_cheap_dropout(self.model)
        self.own = nn.ParameterDict()  # what a method adds to the pretrained model

    def training_examples(self, example: Example, rng: random.Random) -> list[Seq2SeqExample]:
        """Turn an example into inputs and targets."""
        raise NotImplementedError

    def find(self, text: str) -> list[Span]:
        """Find one text's entities."""
        raise NotImplementedError

    def find_all(self, texts: Sequence[str]) -> Iterator[list[Span]]:
        """Find each text's entities. A method has this, or `find` if it reads one text at a time."""
        return map(self.find, texts)

    def tokens(self, texts: Sequence[str], **options: Any) -> Any:
        """Tokenize a batch."""
        return self.tokenizer(
            list(texts), padding=True, truncation=True, max_length=MAX_TOKENS, return_tensors="pt", **options
        ).to(device())

    def log_probabilities(self, targets: Sequence[str], **encoded: Any) -> Tensor:
        """Score targets. (targets, tokens): of each token of each target, and 0 at padding."""
        written = self.tokens(targets)
        labels = written.input_ids.masked_fill(written.attention_mask == 0, IGNORED)
        so_far = self.model.prepare_decoder_input_ids_from_labels(labels)
        with half_precision():
            logits = self.model(**encoded, decoder_input_ids=so_far, use_cache=False).logits
        losses = nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten(), reduction="none")
        return -losses.view_as(labels)

    def loss(self, batch: Sequence[Seq2SeqExample], progress: float) -> Tensor:
        """Compute each example's negative log-likelihood."""
        read = self.tokens([pair.text for pair in batch])
        targets = [pair.target for pair in batch]
        return -self.log_probabilities(
            targets, input_ids=read.input_ids, attention_mask=read.attention_mask
        ).sum(1)

    @torch.no_grad()
    def predict(self, texts: Sequence[str | Example]) -> list[Prediction]:
        """Find each text's entities."""
        self.eval()
        found = self.find_all([text if isinstance(text, str) else text.text for text in texts])
        return [Prediction(spans, spans) for spans in found]

    def save(self, folder: Path) -> None:
        """Write the model's folder."""
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)
        save_file(self.own.state_dict(), folder / "head.safetensors")
        self.card.save(folder)

    @classmethod
    def fit(cls, data: TrainingData, recipe: Recipe, report: Report) -> "Seq2Seq":
        """Train the method."""
        recipe, rng = replace(recipe, encoder=recipe.encoder or DEFAULT_MODEL), seeded(recipe.seed)
        folder = fetch(recipe.encoder, lambda share: report({"stage": "downloading", "progress": share}))
        method = cls(ModelCard(data.labels(), recipe), folder).to(device())
        examples = [replace(example, entities=flatten(example.entities)) for example in data.examples]

        def one_epoch() -> list[list[Seq2SeqExample]]:
            training_examples = [
                pair for example in examples for pair in method.training_examples(example, rng)
            ]
            training_examples.sort(
                key=lambda pair: len(pair) * rng.uniform(0.8, 1.2)
            )  # like lengths, less padding
            batches = list(chunks(training_examples, recipe.batch_size))
            return rng.sample(batches, len(batches))

        epochs = epochs_for(recipe, len(one_epoch()))
        batches = [(method.loss, batch) for _epoch in range(epochs) for batch in one_epoch()]
        fit(TrainingPhase(method.model, method.own, batches), recipe, report)
        return method
