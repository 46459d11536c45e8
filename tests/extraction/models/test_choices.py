"""Categories and choice attributes: what is learned of them, and how it is scored."""

from collections import Counter
from dataclasses import replace

import pytest
import torch

from extraction.errors import Refused
from extraction.models import methods
from extraction.models.card import ModelCard
from extraction.models.decoding.categories import chosen
from extraction.models.encoding.encoder import Encoder
from extraction.models.inference.scoring import f1_of, scores_of
from extraction.models.presets import METHOD_RECIPES, RECIPES
from extraction.models.quick import fit_quickly
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.schema import attribute_choices, category_groups
from extraction.quality.scores import score
from extraction.spans import Category, Example, Span
from tests.extraction.models.alike import assert_graphs_agree

ONE_OF = {"names": ["人事", "投资"], "single": True, "required": True}
ANY_OF = {"names": ["安徽"], "single": False, "required": False}
STATED = {"地点": {"离开": {"choices": ["是", "否"], "default": "否"}}}


def news(who, verb, where):
    attributes = {"离开": "是", "备注": who + where} if verb == "去" else {}
    names = ["人事" if who == "叶澜" else "投资", *["安徽"] * (where == "合肥")]
    return Example(
        f"{who}{verb}{where}。",
        [Span(3, 5, "地点", attributes=attributes)],
        categories=list(map(Category, names)),
    )


NEWS = [news(who, verb, where) for who in ("叶澜", "青禾") for verb in "去在" for where in ("合肥", "苏州")]


@pytest.mark.parametrize("quick", [True, False])
def test_both_are_learned_beside_the_entities_and_calibrated(tiny_encoder, tmp_path, quick):
    dev = [replace(example, text=example.text + "好" * n) for n in range(1, 5) for example in NEWS]
    data = TrainingData(NEWS, dev, categories=[ONE_OF, ANY_OF], attributes=STATED)
    if quick:
        model = fit_quickly(data, replace(RECIPES["quick"], encoder=str(tiny_encoder)))
    else:
        model = methods.fit(
            data, Recipe(encoder=str(tiny_encoder), min_steps=60, encoder_rate=1e-3, head_rate=2e-2)
        )
    assert model.card.attributes == {"地点": {"离开": ["是", "否"]}}
    assert 1 not in (model.card.attribute_temperature, model.card.category_temperature)
    model.save(tmp_path)
    found = model.predict(NEWS) if quick else assert_graphs_agree(tmp_path, NEWS)
    scores = scores_of(data.cleaned().examples, found)
    assert (scores["strict"]["f1"], scores["categories"]["f1"], scores["attributes"]["离开"]["accuracy"]) == (
        1,
        1,
        1,
    )
    assert all(0.5 < each.entities[0].attribute_confidence["离开"] < 1 for each in found)
    assert sum(each.confidence for each in found[0].category_candidates[:2]) == pytest.approx(1)


def test_a_project_may_have_only_categories_and_a_long_text_is_read_whole(tiny_encoder):
    examples = [replace(each, entities=(), categories=each.categories[:1]) for each in NEWS]
    changes = {"encoder": str(tiny_encoder), "min_steps": 40, "encoder_rate": 1e-3, "head_rate": 2e-2}
    model = methods.fit(TrainingData(examples), RECIPES["auto"].changed(changes))
    assert (model.card.categories, f1_of(examples, model.predict(examples))) == ([ONE_OF], 1)
    long, blank = model.predict(["青禾在合肥。" * 50, " "])
    assert (long.categories, blank.categories) == ([Category("投资")], [])
    with pytest.raises(Refused, match="only entities"):
        methods.fit(TrainingData(examples), METHOD_RECIPES["features"])


@pytest.mark.parametrize(
    ("group", "given", "unknown", "pushed"),
    [
        (ONE_OF, ["人事"], [], [1, -1]),
        (ONE_OF, [], [], [0, 0]),
        (ONE_OF | {"required": False}, [], [], [-1, -1]),
        (ONE_OF | {"required": False}, [], ["投资"], [-1, 1]),
        (ONE_OF | {"required": False}, [], ["人事", "投资"], [0, 0]),
        (ONE_OF | {"single": False}, [], ["投资"], [-1, 0]),
    ],
)
def test_a_category_that_nobody_looked_for_is_not_taught_as_absent(
    tiny_encoder, group, given, unknown, pushed
):
    tagger = Tagger(Encoder(tiny_encoder), ModelCard([], Recipe(), categories=[group]))
    example = Example("好", categories=list(map(Category, given)), unknown_labels=frozenset(unknown))
    scores = torch.zeros(1, 1, 4, requires_grad=True)
    tagger.heads.categories.loss(
        scores, torch.tensor([1]), list(tagger.targets(example, Counter()))
    ).backward()
    assert (-scores.grad[0, 0, :2]).round(decimals=4).sign().tolist() == pushed


@pytest.mark.parametrize(
    ("single", "required", "chances", "expected"),
    [
        (True, False, (0.3, 0.4), ["投资"]),
        (True, False, (0.1, 0.4), []),
        (False, False, (0.9, 0.6), ["人事", "投资"]),
        (False, True, (0.1, 0.2), ["投资"]),
    ],
)
def test_a_group_decides_how_many_are_chosen(single, required, chances, expected):
    found = chosen(
        list(map(Category, ONE_OF["names"], chances, strict=False)),
        [ONE_OF | {"single": single, "required": required}],
    )
    assert [category.label for category in found] == expected


def test_what_is_learned_follows_the_schema_or_else_the_examples():
    assert attribute_choices(NEWS, None) == {"地点": {"离开": ["", "是"]}}  # not the remark, a free text
    assert attribute_choices(TrainingData(NEWS[2:4], attributes=STATED).cleaned().examples, STATED) == {}
    assert category_groups(NEWS[:4], [ONE_OF]) == [{"names": ["人事"], "single": True, "required": False}]
    assert not category_groups(NEWS, None)[0]["single"]


def test_scores_count_known_categories_and_the_attributes_of_rightly_found_entities():
    def denied(start, value):
        return Span(start, start + 1, "症状", attributes={"否定": value} if value else {})

    gold = Example("咳热痛晕", [denied(0, "是"), denied(1, "是"), denied(2, ""), denied(3, "是")])
    gold = replace(gold, categories=[Category("入院")], unknown_labels=frozenset({"急诊"}))
    guess = Example(gold.text, [denied(0, "是"), denied(1, ""), denied(2, "")])
    scores = score([gold], [replace(guess, categories=list(map(Category, ["入院", "出院", "急诊"])))])
    negation = scores["attributes"]["否定"]
    assert (negation["entities"], negation["accuracy"], negation["values"]["是"]["recall"]) == (3, 2 / 3, 0.5)
    assert (scores["categories"]["precision"], list(scores["category_labels"])) == (0.5, ["入院", "出院"])
