"""The encoders that people pick, each as a tiny random model; and the folders that go wrong."""

import io
import shutil
from dataclasses import replace

import pytest
import sentencepiece
import torch
import transformers
from safetensors.torch import save_file
from tokenizers import ByteLevelBPETokenizer

from extraction.errors import Refused
from extraction.models import methods
from extraction.models.encoding.adapters import adapted
from extraction.models.encoding.alignment import Aligner, InputWindow
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.frozen_layers import no_outputs
from extraction.models.inference.onnx_export import write_graphs
from extraction.models.recipe import Recipe
from extraction.models.serving.files import runs_without_torch
from extraction.models.training.data import TrainingData
from extraction.spans import Example, Span

EXAMPLES = [Example("Ann saw Rome, 合肥.", [Span(0, 3, "person"), Span(8, 12, "city")])]
BRIEF = Recipe(epochs=1, min_steps=1, warm_up=0)
SIZES = {"hidden_size": 16, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 16}
OWN = {
    "albert": {"embedding_size": 8},
    "deberta-v2": {"relative_attention": True, "position_buckets": 16, "pos_att_type": ["p2c", "c2p"]},
    "distilbert": {"hidden_dim": 16},
    "electra": {"embedding_size": 8},
    "megatron-bert": {},
    "modernbert": {"pad_token_id": 0, "local_attention": 16},
    "mpnet": {},
    "roformer": {"embedding_size": 16},
}


def make(folder, kind, dtype=torch.float32):
    """With the vocabulary as such models are published: a SentencePiece model alone, or BERT's list."""
    folder.mkdir(exist_ok=True)
    if kind == "deberta-v2":
        model = io.BytesIO()
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=iter([EXAMPLES[0].text]),
            model_writer=model,
            model_type="unigram",
            vocab_size=30,
            hard_vocab_limit=False,
            minloglevel=2,
            **{"pad_id": 0, "pad_piece": "[PAD]", "bos_id": 1, "bos_piece": "[CLS]"},
            **{"eos_id": 2, "eos_piece": "[SEP]", "unk_id": 3, "unk_piece": "[UNK]"},
        )
        (folder / "spm.model").write_bytes(model.getvalue())
    else:
        words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", "ann", "saw", "rome", ",", ".", "合", "肥"]
        (folder / "vocab.txt").write_text("\n".join(words), encoding="utf-8")
        if kind not in ("albert", "roformer"):
            transformers.BertTokenizer.from_pretrained(folder).save_pretrained(folder)
    config = transformers.AutoConfig.for_model(
        kind, vocab_size=40, max_position_embeddings=64, **SIZES, **OWN[kind]
    )
    transformers.AutoModelForMaskedLM.from_config(config).to(dtype).save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", OWN)
def test_it_is_cut_down_trained_saved_and_exported(tmp_path, kind):
    recipe = replace(BRIEF, encoder=make(tmp_path / "encoder", kind), keep_layers=1)
    model = methods.fit(TrainingData(EXAMPLES), recipe)
    model.save(tmp_path)
    write_graphs(tmp_path, tmp_path)  # which refuses graphs that score otherwise
    served, text = methods.load(tmp_path), EXAMPLES[0].text * 20
    ids = served.aligner.tokenize(text).ids
    assert (runs_without_torch(tmp_path), ids) == (True, model.aligner.tokenize(text).ids)
    assert model.encoder.tokenizer.unk_token_id not in ids
    assert served.read([Example(text)])[0].entities == pytest.approx(
        model.read([Example(text)])[0].entities, abs=0.05
    )
    whole = Encoder(recipe.encoder)
    whole.freeze(1)
    assert {weight.requires_grad for weight in whole.parameters()} == {True, False}


@pytest.mark.parametrize("kind", OWN)
def test_adapters_and_kept_outputs_change_no_answer(tmp_path, kind):
    torch.manual_seed(0)
    encoder, outputs = Encoder(make(tmp_path, kind)), no_outputs()
    rows, names = [InputWindow([5, 6, 7, 8]), InputWindow([7, 5])], set(encoder.state_dict())
    encoder.freeze(1)
    plain = encoder.eval()(rows)
    with adapted(encoder.model, 2), encoder.keeping_frozen_outputs(outputs):
        for name, weight in encoder.named_parameters():
            if name.endswith(".up"):
                weight.data.normal_(std=1)
        first, again = encoder(rows), encoder(rows[::-1]).flip(0)
    merged = encoder(rows)
    assert (len(outputs), set(encoder.state_dict())) == (0 if kind == "albert" else 2, names)
    assert (plain - first).abs().max() > 0.3
    for other in (again, merged):
        assert (other - first)[:, :2].abs().max() < 0.1


@pytest.mark.parametrize("kind", ["distilbert", "electra"])
def test_a_half_precision_checkpoint_is_pretrained_and_read_by_entlm(tmp_path, kind):
    recipe = replace(BRIEF, method="entlm", encoder=make(tmp_path, kind, torch.float16), pretrain_epochs=2)
    model = methods.fit(TrainingData(EXAMPLES * 8), recipe)
    assert all(weight.isfinite().all() and weight.dtype == torch.float32 for weight in model.parameters())


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "tokenizer.json").unlink(), "no vocabulary"),
        (
            lambda f: (f / "model.safetensors").write_text("version https://git-lfs.github.com/spec/v1"),
            "git lfs pull",
        ),
        (
            lambda folder: (folder / "model.safetensors").write_text("half a download"),
            "does not hold an encoder",
        ),
        (lambda folder: transformers.T5Config().save_pretrained(folder), "holds a t5 model"),
        (
            lambda folder: save_file({"other": torch.ones(1)}, folder / "model.safetensors"),
            "do not fit",
        ),
    ],
)
def test_a_bad_encoder_is_refused_before_training(tiny_encoder, tmp_path, damage, message):
    damage(shutil.copytree(tiny_encoder, tmp_path, dirs_exist_ok=True))
    events = []
    with pytest.raises(Refused, match=message):
        methods.fit(TrainingData(EXAMPLES), replace(BRIEF, encoder=str(tmp_path)), events.append)
    assert events == []


def test_a_byte_level_tokenizer_gets_blanks_only_where_the_text_has_them():
    tokenizer, text = ByteLevelBPETokenizer(trim_offsets=True), " Ann saw Rome, (Oslo) too."
    tokenizer.train_from_iterator([text, "a , b ."] * 3, show_progress=False)
    assert Aligner(tokenizer, -1, by_character=False).tokenize(text).ids == tokenizer.encode(text).ids
    as_in_old_models = Aligner(tokenizer, -1, by_character=False, always_blank=True)
    assert tokenizer.token_to_id("Ġ,") in as_in_old_models.tokenize(text).ids
