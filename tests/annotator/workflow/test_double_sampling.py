"""A close spot check draws a second sample, once, and both count."""

import random
from itertools import count

import pytest

from extraction.quality.sampling import double_sampling_odds, is_close
from tests.annotator.helpers import configure, look, make
from tests.cast import RIGHT


@pytest.mark.parametrize(
    ("double", "wrong", "checks", "state"),
    [
        (False, {0}, 3, "returned"),  # 1 of 6 entities, against a bar of 10%
        (True, {0}, 9, "accepted"),  # 1 of 18
        (True, {0, 8}, 9, "returned"),  # close again, but it grows only once
        (True, {0, 1}, 3, "returned"),  # far over
        (True, set(), 3, "accepted"),
    ],
)
def test_only_a_close_result_grows_the_sample(team, double, wrong, checks, state):
    configure(team, second_opinion_share=0, spot_check_min=3, max_error_rate=0.1)
    batch, turns = make(team, 11, double_sampling=double), count()
    team.a.work()
    done = team.lead.work(lambda task: RIGHT[:1] if next(turns) in wrong else RIGHT, only="check")
    assert (len(done), look(team, batch)["state"]) == (checks, state)
    assert ("a second was drawn" in team.lead.client.get(f"/batches/{batch['id']}/").text) == (checks == 9)


def test_its_odds_are_those_of_a_simulation():
    rng, passed, grown = random.Random(0), 0, 0
    for _batch in range(3000):
        errors = [entity < 16 for entity in rng.sample(range(400), 180)]
        close = is_close(sum(errors[:60]), 60, 0.05)
        judged = errors if close else errors[:60]
        passed, grown = passed + (sum(judged) <= 0.05 * len(judged)), grown + close
    odds = double_sampling_odds(entities=400, checked=60, in_all=180, error_rate=0.04, limit=0.05)
    assert odds == pytest.approx((passed / 3000, grown / 3000), abs=0.025)
