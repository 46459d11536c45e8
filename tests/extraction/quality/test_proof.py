"""The bound behind a machine batch's verdict, and the plan that aims at it."""

import random

import pytest
from scipy.stats import beta

from benchmarks.proof import PATTERNS, false_passes
from extraction.models.inference.prediction import Prediction
from extraction.quality.proof import chance_of_proof, upper_bound
from extraction.selection.machine_cut import Outlook, Seen, outlook_of, plan, second_guessed
from extraction.spans import Answer, Span


@pytest.mark.parametrize("errors", [0, 3, 20])
def test_with_one_mark_a_document_the_bound_is_clopper_and_pearsons(errors):
    documents = [(1, 1)] * errors + [(0, 1)] * (200 - errors) + [(0, 0)] * 50
    assert upper_bound(documents) == pytest.approx(beta.ppf(0.95, errors + 1, 200 - errors), rel=0.05)
    assert upper_bound([(0, 0)] * 9) is None


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_batch_just_over_the_bar_seldom_passes(pattern):
    assert false_passes(pattern, bar=0.05, sample=150, marks=3.5, batches=120) <= 0.05


def test_the_planned_chance_is_about_the_real_one():
    rng = random.Random(0)
    samples = ([(sum(rng.random() < 0.025 for _ in range(3)), 3) for _ in range(130)] for _ in range(200))
    real = sum(upper_bound(sample) < 0.05 for sample in samples) / 200
    assert chance_of_proof(marks=390, rate=0.025, doubt=0, bar=0.05, worst=3, bunch=1) == pytest.approx(
        real, abs=0.1
    )


def test_the_cut_follows_the_errors_that_were_seen():
    sure, unsure = Outlook((3, 0, 0), (0.03, 0, 0)), Outlook((3, 0, 0), (1.2, 0, 0))
    pool = [sure] * 2000 + [unsure] * 2000

    def seen(errors):
        return [Seen(sure, (n < errors, 0, 0)) for n in range(200)]

    hopeful = plan(pool, seen(6), 0.05)
    assert 2000 <= hopeful.size < 2300
    assert plan(pool, seen(30), 0.05) is None
    assert plan(pool[:40], seen(0), 0.05) is None  # checking would be most of the work
    # Relations that the model never draws count too.
    assert plan(pool, [Seen(sure, (0, 1, 0)), *seen(0)], 0.05) is None


def test_a_models_disagreement_raises_the_errors_expected_of_another_labeller():
    said, other = Span(0, 2, "ORG", 0.9), Span(4, 6, "LOC", 0.9)

    def expected(*found):
        return outlook_of(second_guessed(Answer([said]), Prediction(list(found), list(found)))).expected[0]

    assert [expected(said), expected(), expected(said, other)] == pytest.approx([0.1, 0.55, 0.55])
