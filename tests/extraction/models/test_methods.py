"""Each few-shot method learns a tiny set."""

import random
from collections import Counter
from dataclasses import replace

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, processors
from transformers import PreTrainedTokenizerFast, T5Config, T5ForConditionalGeneration

from extraction.__main__ import main
from extraction.demo import demo_examples
from extraction.formats import jsonl
from extraction.models import methods
from extraction.models.few_shot.k_shot import k_shot
from extraction.models.few_shot.tradaboost import reweighted
from extraction.models.inference.scoring import f1_of
from extraction.models.inference.smooth_quant import smooth
from extraction.models.presets import METHOD_RECIPES
from extraction.models.training.data import TrainingData
from extraction.spans import Example, Span
from tests.extraction.models.alike import assert_graphs_agree

CHINESE = [
    Example(f"{who}在{where}。", [Span(0, 2, "人物"), Span(3, 5, "地点")])
    for who in ("叶澜", "方屿")
    for where in ("合肥", "苏州")
]
ENGLISH = [
    Example(f"{who} saw {where}", [Span(0, 3, "person"), Span(8, 12, "city")])
    for who in ("Ann", "Bob")
    for where in ("Rome", "Oslo")
]
TINY = {"min_steps": 80, "encoder_rate": 1e-3, "head_rate": 1e-2, "batch_size": 4}


@pytest.fixture(scope="module")
def tiny_t5(tmp_path_factory):
    words = "<pad> </s> <unk> Ann Bob Rome Oslo saw person city ; : text none end is a not named entity"
    inner = Tokenizer(models.WordLevel({word: n for n, word in enumerate(words.split())}, "<unk>"))
    inner.pre_tokenizer = pre_tokenizers.WhitespaceSplit()
    inner.post_processor = processors.TemplateProcessing(single="$A </s>", special_tokens=[("</s>", 1)])
    folder = tmp_path_factory.mktemp("t5")
    PreTrainedTokenizerFast(
        tokenizer_object=inner, pad_token="<pad>", eos_token="</s>", unk_token="<unk>"
    ).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"d_model": 64, "d_kv": 16, "d_ff": 64, "num_layers": 1, "num_heads": 4, "dropout_rate": 0.0}
    T5ForConditionalGeneration(T5Config(vocab_size=32, decoder_start_token_id=0, **sizes)).save_pretrained(
        folder
    )
    return folder


@pytest.mark.parametrize("name", ["prompt", "entlm", "features", "bilstm", "few-shot", "tradaboost"])
def test_a_servable_method_learns_and_loads(tiny_encoder, tmp_path, name):
    material = TrainingData(CHINESE, pool=CHINESE, joint=CHINESE[:1] if name == "tradaboost" else ())
    changes = (
        TINY
        | {"encoder": str(tiny_encoder)}
        | ({"min_steps": 400, "encoder_rate": 3e-3} if name == "prompt" else {})
    )
    methods.fit(material, METHOD_RECIPES[name].changed(changes)).save(tmp_path)
    assert f1_of(CHINESE, assert_graphs_agree(tmp_path, CHINESE)) == 1
    model = methods.load(tmp_path)
    model.ask_about({"地点 ": ""})  # a label that was never trained, and reads like one that was
    assert (Span(3, 5, "地点 ") in model.predict(CHINESE)[0].candidates) == (name == "prompt")


@pytest.mark.parametrize("name", ["generate", "lightner", "template"])
def test_an_encoder_decoder_method_learns(tiny_t5, tmp_path, name):
    changes = {"encoder": str(tiny_t5), "encoder_rate": 3e-3, "min_steps": 200}
    model = methods.fit(TrainingData(ENGLISH), METHOD_RECIPES[name].changed(changes))
    assert f1_of(ENGLISH, model.predict(ENGLISH)) == 1
    model.save(tmp_path)
    with pytest.raises(Exception, match="cannot serve"):
        methods.load(tmp_path)


def test_tradaboost_weighs_down_borrowed_sentences_that_contradict_ours(tiny_encoder):
    alike = Example("叶澜在苏州", CHINESE[0].entities)
    contrary = Example("方屿在合肥", [Span(0, 2, "地点"), Span(3, 5, "人物")])
    recipe = replace(METHOD_RECIPES["tradaboost"], encoder=str(tiny_encoder))
    weights = reweighted(TrainingData(CHINESE, joint=[alike, contrary]), recipe, lambda event: None).weights
    assert weights[contrary.text] < weights[alike.text] / 2


@pytest.mark.parametrize("shots", [1, 5, 20])
def test_a_sample_has_k_entities_of_each_label_and_few_more(shots):
    drawn, rest = k_shot(demo_examples(), shots, random.Random(shots))
    counts = Counter(span.label for example in drawn for span in example.entities)
    assert (len(counts), len(drawn) + len(rest)) == (6, 360)
    assert shots <= min(counts.values()) <= max(counts.values()) <= 2 * shots


def test_the_compare_command(tmp_path, capsys):
    for name, part in (("train", demo_examples()[:100]), ("test", demo_examples()[300:])):
        (tmp_path / name).write_bytes(b"".join(jsonl.write(part, Counter())))
    main(
        f"compare {tmp_path}/train --test {tmp_path}/test --methods features --shots 2 10 --plot {tmp_path}/p.svg".split()
    )
    few, more = (line.split() for line in capsys.readouterr().out.splitlines()[1:])
    assert (float(few[3]) < float(more[3]), few[4][0], "features" in (tmp_path / "p.svg").read_text()) == (
        True,
        "±",
        True,
    )


def test_smoothing_shrinks_a_loud_feature_and_changes_no_output():
    torch.manual_seed(0)
    layer, inputs, seen = torch.nn.Linear(8, 3), torch.randn(2, 5, 8), []
    inputs[..., 0] *= 100
    before = layer(inputs)
    smooth(layer, lambda: layer(inputs))
    layer.register_forward_pre_hook(lambda _layer, given: seen.append(given[0]))
    assert torch.allclose(layer(inputs), before, atol=1e-4)
    assert seen[0].abs().max() < inputs.abs().max() / 5


def test_a_common_label_is_not_drawn_only_from_beside_a_rare_one():
    beside = [Example(f"北大{n}", [Span(0, 2, "ORG"), Span(2, 3, "EDU")]) for n in range(10)]
    alone = [Example(f"青禾{n}", [Span(0, 2, "ORG")]) for n in range(200)]
    drawn, _rest = k_shot(beside + alone, 5, random.Random(0))
    assert sum(example in alone for example in drawn) >= 3
