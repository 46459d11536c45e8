"""A model goes on from the last one only if work has been added, and nothing else has changed."""

from dataclasses import replace

import pytest

from extraction.demo import demo_examples
from extraction.models.inference.scoring import f1_of
from extraction.models.presets import RECIPES
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.spans import Span

EXAMPLES = demo_examples()
OLD, NEW = EXAMPLES[:40], EXAMPLES[40:50]


@pytest.fixture(scope="module")
def recipe(tiny_encoder):
    return replace(RECIPES["auto"], encoder=str(tiny_encoder), adapters=16, head_rate=2e-2)


@pytest.fixture(scope="module")
def earlier(recipe, tmp_path_factory):
    train(TrainingData(OLD), recipe).save(folder := tmp_path_factory.mktemp("earlier"))
    return folder


class Afresh(Exception):
    pass


def test_it_keeps_what_it_knew_in_a_fraction_of_the_steps(recipe, earlier, tmp_path):
    events = []
    model = train(TrainingData([*NEW, *OLD], after=earlier), recipe, events.append)
    assert "went_on" in model.card.reasons
    assert len(events) < recipe.min_steps / 5
    assert f1_of(OLD, model.predict(OLD)) > 0.6  # which so few steps from nothing do not come near
    assert (model.card.counts["documents"], model.card.counts["since_fresh"]) == (50, 40)
    model.save(tmp_path)
    assert "went_on" in train(TrainingData(EXAMPLES[:60], after=tmp_path), recipe).card.reasons


@pytest.mark.parametrize(
    ("data", "changes"),
    [
        pytest.param(TrainingData([*OLD[1:], *NEW]), {}, id="withdrawn"),
        pytest.param(TrainingData([replace(OLD[0], entities=()), *OLD[1:], *NEW]), {}, id="corrected"),
        pytest.param(TrainingData([*OLD, *NEW], dev=OLD[:1]), {}, id="now dev"),
        pytest.param(TrainingData([*OLD, replace(NEW[0], entities=[Span(0, 1, "x")])]), {}, id="new label"),
        pytest.param(TrainingData([*OLD, *NEW], joint=EXAMPLES[60:62]), {}, id="borrowing"),
        pytest.param(TrainingData(EXAMPLES[:80]), {}, id="doubled"),
        pytest.param(TrainingData(OLD), {}, id="nothing new"),
        pytest.param(TrainingData([*OLD, *NEW]), {"seed": 1}, id="other recipe"),
    ],
)
def test_otherwise_it_starts_afresh(recipe, earlier, monkeypatch, data, changes):
    def afresh(*arguments):
        raise Afresh

    monkeypatch.setattr("extraction.models.training.pipeline._Trainer.model", afresh)
    with pytest.raises(Afresh):
        train(replace(data, after=earlier), recipe.changed(changes))
