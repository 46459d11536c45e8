"""More masked-language training, on a project's own unlabelled text."""

import random
from collections.abc import Sequence
from pathlib import Path

import torch
import transformers
from torch.nn.utils.rnn import pad_sequence

from extraction.models.encoding.alignment import Aligner, windows
from extraction.models.encoding.devices import device, half_precision
from extraction.models.encoding.pretrained import load_model, load_tokenizer
from extraction.models.recipe import Recipe
from extraction.models.training.events import Report
from extraction.models.training.loop import TrainingPhase, fit
from extraction.spans import Example

MASKED = 0.15
WINDOW = 126


def pretrain(folder: Path, out: Path, pool: Sequence[Example], recipe: Recipe, report: Report) -> None:
    """Write the encoder in `folder`, trained further, to `out`."""
    tokenizer, model = (
        load_tokenizer(folder),
        load_model(transformers.AutoModelForMaskedLM, folder).to(device()),
    )
    aligner = Aligner(
        tokenizer.backend_tokenizer, tokenizer.unk_token_id, by_character=bool(recipe.by_character)
    )
    rows, size = [], min(WINDOW, model.config.max_position_embeddings - 4)
    for example in pool:
        tokens = aligner.tokenize(example.text)
        rows += [tokens.ids[window.start : window.stop] for window in windows(example.text, tokens, size)]
    masker = transformers.DataCollatorForLanguageModeling(tokenizer, mlm_probability=MASKED)

    def loss(batch: Sequence[list[int]], progress: float) -> torch.Tensor:
        whole = [torch.tensor([tokenizer.cls_token_id, *row, tokenizer.sep_token_id]) for row in batch]
        ids = pad_sequence(whole, batch_first=True, padding_value=tokenizer.pad_token_id)
        real = (ids != tokenizer.pad_token_id).long().to(device())
        ids, labels = masker.torch_mask_tokens(ids)
        with half_precision():
            mean = model(input_ids=ids.to(device()), attention_mask=real, labels=labels.to(device())).loss
        return torch.as_tensor(mean.nan_to_num() * len(batch))  # not a number if nothing was masked

    rows.sort(key=len)
    batches = [(loss, rows[at : at + recipe.batch_size]) for at in range(0, len(rows), recipe.batch_size)]
    batches *= recipe.pretrain_epochs
    random.Random(recipe.seed).shuffle(batches)
    fit(TrainingPhase(model, torch.nn.Identity(), batches, stage="pretraining"), recipe, report)
    model.save_pretrained(out)
    tokenizer.save_pretrained(out)
