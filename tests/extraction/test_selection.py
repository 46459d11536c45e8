import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.drift import Profile, Traffic, findings
from extraction.models.inference.thresholds import calibration_error, sweep
from extraction.quality.scores import Tally
from extraction.selection.doubt import Guess, pick_spans, pick_texts
from extraction.selection.expected_gain import expected_gain, gain_range
from extraction.selection.suggestions import merged
from extraction.spans import Answer, Relation, Span

guesses = st.builds(
    Guess, st.sampled_from("abc"), st.just("A"), st.sampled_from([0.125, 0.25, 0.5, 0.625, 0.875])
)


@given(st.lists(st.lists(guesses, max_size=3), max_size=8), st.integers(0, 8))
def test_picks_equal_a_plain_greedy_search(texts, budget):
    left, expected = (
        [n for n, found in enumerate(texts) if any(0.4 <= g.confidence <= 0.7 for g in found)],
        [],
    )

    def worth(n):
        return sum(
            g.doubt / 2 ** sum(g.wording in {o.wording for o in texts[p]} for p in expected) for g in texts[n]
        )

    while left and len(expected) < budget:
        expected.append(max(left, key=worth))
        left.remove(expected[-1])
    assert [key for key, _reason in pick_texts(dict(enumerate(texts)), budget)] == expected


def test_a_rare_label_gets_its_share():
    pool = {n: [Guess(str(n), "A", 0.5)] for n in range(50)} | {
        n: [Guess(str(n), "B", 0.69)] for n in range(50, 60)
    }
    assert [reason for _key, reason in pick_texts(pool, 20, labelled={"A": 100, "B": 2})].count("rare") == 5


def test_of_rival_spans_one_is_asked_about():
    spans = [Span(0, 2, "A", 0.5), Span(0, 3, "A", 0.45), Span(4, 5, "A", 0.6), Span(6, 7, "A", 0.9)]
    assert [span for _key, span in pick_spans({1: ("青禾科技在合肥", spans)}, 9)] == [spans[0], spans[2]]


def honest(count):
    rng = random.Random(0)
    return [(confidence := rng.random() ** 0.3, rng.random() < confidence) for _ in range(count)]


def test_calibration_error_sees_overconfidence():
    assert (
        calibration_error(honest(5000))
        < 0.02
        < 0.1
        < calibration_error([(p**0.3, right) for p, right in honest(5000)])
    )


def test_thresholds_follow_the_aim():
    found = honest(3000)
    values = [
        sweep(found, sum(right for _p, right in found), aim=aim).value
        for aim in ("recall", "balanced", "precision")
    ]
    assert values == sorted(set(values))


@pytest.mark.parametrize(("count", "promised"), [(20, False), (3000, True)])
def test_a_precision_is_promised_only_on_enough_of_dev(count, promised):
    threshold = sweep([(0.999, True)] * count + [(0.6, False)] * count, count, precision=0.99)
    assert (threshold.value, threshold.tally.precision, threshold.promised) == (0.61, 1, promised)


def test_the_expected_gain_follows_a_power_law():
    points = [(n, 1 - 2 * n**-0.3) for n in (100, 200, 400)]
    assert expected_gain(points, 500) == pytest.approx(2 * (400**-0.3 - 900**-0.3))
    assert expected_gain(points[:2], 500) is None


def traffic(seed, alphabet="青禾科技宣布在合肥", length=30, labels="AAB", low=0.1):
    rng = random.Random(seed)
    texts = ["".join(rng.choices(alphabet, k=rng.randint(length // 2, length))) for _ in range(200)]
    return Traffic.of(
        texts, [[Span(0, 1, rng.choice(labels), 0.5 if rng.random() < low else 0.9)] for _ in texts]
    )


@pytest.mark.parametrize(
    ("change", "fired"),
    [
        ({}, []),
        ({"length": 120}, ["text"]),
        ({"alphabet": "患者肺部未见结节"}, ["text"]),
        ({"labels": "A"}, ["labels"]),
        ({"labels": "ABBB"}, ["labels"]),
        ({"low": 0.4}, ["confidence"]),
    ],
)
def test_each_monitor_fires_on_its_own_kind_of_drift(change, fired):
    found = findings(Profile(traffic(1), traffic(2)), traffic(3, **change))
    assert [finding.monitor for finding in found if finding.fires] == fired


def test_merged_suggestions_keep_the_models_nesting_and_relations():
    outer, inner, doubted, place = (
        Span(0, 4, "A", 0.95),
        Span(0, 2, "B", 0.6),
        Span(5, 7, "A", 0.4),
        Span(8, 9, "B", 0.8),
    )
    model = Answer([place, outer, inner, doubted], [Relation(1, 0, "r"), Relation(1, 3, "r")])
    rules = [Span(1, 3, "B", 0.9), Span(5, 8, "B", 0.9), Span(9, 11, "B", 0.9)]
    found = merged(Answer([Span(10, 12, "A")]), model, rules)
    assert sorted(found.entities) == [inner, outer, rules[1], place, Span(10, 12, "A")]
    assert found.triples() == {(outer, "r", place)}
    assert inner not in merged(Answer(), model, [], nests=False).entities


def test_a_shared_wording_beats_a_surer_model_unless_it_is_inside_a_longer_entity():
    model = Answer([Span(0, 2, "A", 0.99), Span(3, 5, "A", 0.99), Span(8, 12, "A", 0.99)])
    rules = [Span(start, end, "B", 0.9, "rules:1") for start, end in ((0, 2), (3, 6), (8, 10))]
    assert merged(Answer(), model, rules, shared={"rules:1"}).entities == [*rules[:2], model.entities[2]]
    assert merged(Answer(), model, rules).entities == model.entities


def test_the_range_of_the_gain_narrows_as_dev_grows():
    def curve(dev):
        rng = random.Random(0)
        chances = {100: 0.6, 200: 0.68, 400: 0.74}
        return [(size, [Tally(rng.random() < p, 1, 1) for _ in range(dev)]) for size, p in chances.items()]

    (low, high), (lower, higher) = gain_range(curve(1000), 0, 500), gain_range(curve(30), 0, 500)
    assert 0 < low < expected_gain([(100, 0.6), (200, 0.68), (400, 0.74)], 500) < high
    assert higher - lower > 2 * (high - low)
