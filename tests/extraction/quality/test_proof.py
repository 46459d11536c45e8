"""The bound behind a machine batch's verdict, and the plan that aims at it."""

import random

import pytest
from scipy.stats import beta

from benchmarks.proof import PATTERNS, false_passes
from extraction.models.inference.prediction import Prediction
from extraction.quality.proof import Belief, Forecast, is_settled, upper_bound
from extraction.selection.machine_cut import Outlook, Seen, outlook_of, plan, second_guessed
from extraction.spans import Answer, Span


@pytest.mark.parametrize("errors", [0, 3, 20])
def test_with_one_mark_a_document_the_bound_is_clopper_and_pearsons(errors):
    documents = [(1, 1)] * errors + [(0, 1)] * (200 - errors) + [(0, 0)] * 50
    assert upper_bound(documents) == pytest.approx(beta.ppf(0.95, errors + 1, 200 - errors), rel=0.05)
    assert upper_bound([(0, 0)] * 9) is None


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_batch_just_over_the_bar_seldom_passes(pattern):
    assert false_passes(pattern, bar=0.05, looks=(130, 200, 320, 500), marks=3.5, batches=120) <= 0.05


def test_the_looks_share_the_risk():
    documents = [(1, 1)] * 3 + [(0, 1)] * 197
    assert upper_bound(documents, 4) == pytest.approx(beta.ppf(1 - 0.05 / 4, 4, 197), rel=0.05)
    assert [is_settled([documents], 0.04, looks) for looks in (1, 4)] == [True, False]


def test_a_check_goes_on_until_every_kind_is_proved_or_one_has_reached_the_bar():
    proved, open_, lost, none = [(0, 1)] * 200, [(0, 1)] * 20, [(1, 1), (0, 9)], [(0, 0)] * 9
    cases = ([proved, none], [proved, open_], [open_, lost], [none])
    assert [is_settled(each, 0.05, 2) for each in cases] == [True, False, True, False]


def test_the_forecast_is_about_what_checks_do():
    rng, looks, passes = random.Random(0), (130, 250, 500), []
    for _check in range(400):  # with 100, luck alone moves the mean by a tenth
        sample = [(sum(rng.random() < 0.03 for _ in range(3)), 3) for _ in range(500)]
        size = next((size for size in looks if is_settled([sample[:size]], 0.05, 3)), 500)
        passes += [size] * (upper_bound(sample[:size], 3) < 0.05)
    chance, checks = Forecast([Belief(3, 0.03, 0.01, 3, 1)], 0.05, looks).of(looks)
    assert chance == pytest.approx(len(passes) / 400, abs=0.05)
    assert checks == pytest.approx(sum(passes) / len(passes), rel=0.1)


def test_the_cut_follows_the_errors_that_were_seen():
    sure, unsure = Outlook((3, 0, 0), (0.03, 0, 0)), Outlook((3, 0, 0), (1.2, 0, 0))
    pool = [sure] * 2000 + [unsure] * 2000

    def seen(errors):
        return [Seen(sure, (n < errors, 0, 0)) for n in range(200)]

    hopeful = plan(pool, seen(6), 0.05)
    assert 2000 <= hopeful.size < 2300
    assert plan(pool, seen(30), 0.05) is None
    assert plan(pool[:40], seen(0), 0.05) is None  # checking would be most of the work
    cocksure = Outlook((3, 0, 0), (0, 0, 0))
    assert plan([cocksure] * 2000, [Seen(cocksure, (n < 40, 0, 0)) for n in range(200)], 0.05) is None
    # Relations that the model never draws count too.
    assert plan(pool, [Seen(sure, (0, 1, 0)), *seen(0)], 0.05) is None


def test_no_batch_is_offered_at_a_bar_that_a_very_sure_labeller_was_seen_to_reach():
    sure = Outlook((3, 0, 0), (0.015, 0, 0))
    seen = [Seen(sure, (n < 3, 0, 0)) for n in range(49)]  # 2% of the marks
    assert plan([sure] * 8000, seen, 0.02) is None
    assert plan([sure] * 8000, seen, 0.05).size == 8000


def test_a_models_disagreement_raises_the_errors_expected_of_another_labeller():
    said, other = Span(0, 2, "ORG", 0.9), Span(4, 6, "LOC", 0.9)

    def expected(*found):
        return outlook_of(second_guessed(Answer([said]), Prediction(list(found), list(found)))).expected[0]

    assert [expected(said), expected(), expected(said, other)] == pytest.approx([0.1, 0.55, 0.55])
