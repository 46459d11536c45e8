"""A BiLSTM-CRF with the dictionary features, and nothing pretrained: the usual tagger, on an encoder of no layers."""

import tempfile
from collections import Counter
from dataclasses import replace

import torch
from transformers import BertConfig, BertModel, BertTokenizer

from extraction.models.encoding.alignment import Aligner
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.auto_config import choose
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.models.training.pipeline import train

WIDTH = 128
_SPECIAL = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]"]


def fit(data: TrainingData, recipe: Recipe, report: Report) -> Tagger:
    """Build a vocabulary from the examples, and train on it."""
    aligner = Aligner(None, by_character=bool(choose(recipe, data.examples, 0)[0].by_character))
    pieces: Counter[str] = Counter()
    for example in data.examples:
        tokens = aligner.tokenize(example.text)
        pieces.update(example.text[start:end] for start, end in zip(tokens.starts, tokens.ends, strict=True))
    # What is seen once stays unknown, so that the unknown token is trained too.
    words = dict.fromkeys([*_SPECIAL, *(piece for piece, count in pieces.items() if count > 1)])
    torch.manual_seed(recipe.seed)
    model = BertModel(
        BertConfig(vocab_size=len(words), hidden_size=WIDTH, num_hidden_layers=0, num_attention_heads=1)
    )
    model.embeddings.position_embeddings.weight.data.zero_()
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        BertTokenizer(vocab={word: n for n, word in enumerate(words)}, do_lower_case=False).save_pretrained(
            folder
        )
        tagger = train(data, replace(recipe, encoder=folder), report)
    tagger.card.recipe = replace(tagger.card.recipe, encoder="")
    return tagger
