"""Each head learns a tiny set by heart, and says the same after it is saved and loaded, with torch and without."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from extraction.demo import demo_examples
from extraction.models.card import ModelCard
from extraction.models.decoding.entities import TagDecoder
from extraction.models.decoding.relations import _maximum_between
from extraction.models.inference.scoring import scores_of
from extraction.models.presets import RECIPES
from extraction.models.quick import fit_quickly
from extraction.models.recipe import Recipe
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.spans import Example, Relation, Span
from extraction.tags import tag_names
from tests.extraction.models.alike import assert_graphs_agree

FLAT = demo_examples()[:12]
NESTED = [
    Example(f"{city}银行{rest}", [Span(0, 2, "地点"), Span(0, 4, "机构")])
    for city in ("合肥", "苏州", "成都")
    for rest in ("宣布", "表示")
]


def employed(one, other, company, verb="就职于"):
    text = f"{one}和{other}都{verb}{company}"
    people = [Span(0, len(one), "人物"), Span(len(one) + 1, len(one) + 1 + len(other), "人物")]
    name = {"就职于": "就职", "创办了": "创办"}[verb]
    return Example(
        text,
        [*people, Span(len(text) - len(company), len(text), "机构")],
        [Relation(0, 2, name), Relation(1, 2, name)],
    )


LINKED = [
    employed(*names, company, verb)
    for names in (("林知远", "叶澜"), ("方屿", "周砚秋"))
    for company in ("青禾科技", "蓝湾物流")
    for verb in ("就职于", "创办了")
]


@pytest.fixture
def recipe(tiny_encoder):
    return Recipe(encoder=str(tiny_encoder), min_steps=80, encoder_rate=1e-3, head_rate=2e-2)


@pytest.mark.parametrize(
    ("examples", "changes"),
    [
        (FLAT, {}),
        (FLAT, {"scheme": "BIO", "lstm": 32}),
        (FLAT, {"head": "softmax"}),
        (FLAT + NESTED, {"head": "pointer", "positive_weight": 2.0, "min_steps": 160}),
        (LINKED, {"relations": "pointer"}),
        (LINKED, {"relations": "rules"}),
    ],
    ids=["crf", "bilstm-crf", "softmax", "global-pointer", "pointer-network", "rule-pairing"],
)
def test_it_overfits_and_survives_save_and_load(recipe, tmp_path, examples, changes):
    train(TrainingData(examples), recipe.changed(changes)).save(tmp_path)
    found = assert_graphs_agree(tmp_path, examples)
    scores = scores_of(examples, found)
    assert scores["strict"]["f1"] == 1
    assert all(0 < span.confidence <= 1 for each in found for span in each.candidates)
    if changes.get("relations") == "rules":  # it gives each object only its nearest subject
        assert (scores["relations"]["precision"], scores["relations"]["recall"]) == (1, 0.5)
    else:
        assert scores["relations"]["f1"] == (1 if examples is LINKED else None)


def test_the_quick_learner_finds_relations_and_dev_calibrates_them(tiny_encoder):
    """Half of dev has no relation where the model has learned one, so it should be half sure."""
    dev = [
        replace(example, text=example.text + "好" * n, relations=example.relations if n % 2 else ())
        for example in LINKED
        for n in (1, 2, 3, 4)
    ]
    model = fit_quickly(TrainingData(LINKED, dev), replace(RECIPES["quick"], encoder=str(tiny_encoder)))
    assert scores_of(LINKED, model.predict(LINKED))["relations"]["f1"] == 1
    found = model.predict(dev)
    mean = np.mean([link.confidence for each in found for link in each.relations])
    assert mean == pytest.approx(scores_of(dev, found)["relations"]["precision"], abs=0.05)
    assert mean < 0.6


def test_a_relation_links_only_the_labels_that_it_allows(recipe):
    model = train(TrainingData(LINKED, allowed={"就职": [("机构", "人物")]}), recipe)
    assert {link.label for found in model.predict(LINKED) for link in found.relations} == {"创办"}


@pytest.mark.parametrize(
    ("examples", "reasons"), [(FLAT, ["flat"]), (NESTED, ["nested"]), (LINKED, ["flat", "relations"])]
)
def test_the_default_recipe_reads_the_data_and_says_why(recipe, examples, reasons):
    auto = replace(RECIPES["auto"], encoder=recipe.encoder, epochs=1, min_steps=1)
    assert train(TrainingData(examples), auto).card.reasons == reasons


def test_softmax_reads_the_likeliest_legal_tags():
    tags = tag_names(["A", "B"], "BIOES")
    scores = np.zeros((3, len(tags)))
    for at, tag, score in [(0, "B-A", 9), (1, "I-B", 6), (1, "I-A", 5), (2, "E-A", 9)]:
        scores[at, tags.index(tag)] = score
    ((likely, _best),) = TagDecoder(ModelCard(["A", "B"], Recipe())).find_all([scores], {}, 1.0)
    assert likely == [Span(0, 3, "A")]


@given(st.lists(st.tuples(st.integers(0, 39), st.integers(0, 39)), min_size=1, max_size=8))
def test_the_maximum_between_two_entities_is_that_of_their_tokens(pairs):
    values, (left, right) = np.random.default_rng(0).normal(size=(40, 3)), np.array(pairs).T
    expected = [values[min(a + 1, b) : max(a, b) + 1].max(0) for a, b in pairs]
    assert np.array_equal(_maximum_between(values, left, right, np), expected)
    assert np.array_equal(_maximum_between(torch.tensor(values), left, right, torch), expected)
