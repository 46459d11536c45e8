"""Sampling, votes, near-duplicates and suspects."""

import random
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest

from benchmarks import crowd
from extraction.quality.disputes import entity_disputes
from extraction.quality.near_duplicates import NearDuplicates
from extraction.quality.sampling import f1_interval, pass_chance, rate_interval
from extraction.quality.scores import Tally
from extraction.quality.suspects import doubt
from extraction.quality.votes import weighted_vote
from extraction.spans import Answer, Span
from extraction.tags import spans_to_tags, tag_names

CROWD = Path(__file__).parents[4] / "shared/data/ner-mturk"
CHINESE = "鹦鹉螺号去年秋天在舟山外海完成了首次深潜试验，最大深度达到三千米。"
ENGLISH = "The Nautilus completed her first deep dive off Zhoushan last autumn, the yard said."


def test_the_odds_equal_a_count_of_every_sample():
    samples = list(combinations(range(12), 5))
    passing = sum(sum(at < 3 for at in sample) <= 1 for sample in samples)
    assert pass_chance(entities=12, checked=5, error_rate=0.25, limit=0.2) == pytest.approx(
        passing / len(samples)
    )


def test_intervals_hold_the_truth_about_95_times_in_100():
    rng, rates, scores = random.Random(0), 0, 0
    for _trial in range(200):
        errors = [sum(rng.random() < 0.1 for _ in range(3)) for _ in range(60)]
        low, high = rate_interval([(count, 3) for count in errors])
        rates += low <= 0.1 <= high
        low, high = f1_interval([Tally(3 - count, 3, 3) for count in errors])
        scores += low <= 0.9 <= high
    assert 180 <= min(rates, scores) <= max(rates, scores) <= 198


def test_errors_that_bunch_widen_the_interval():
    assert rate_interval([(10, 10)] + [(0, 10)] * 9)[1] > rate_interval([(1, 10)] * 10)[1] + 0.1


def test_two_careful_people_outweigh_three_careless_ones():
    rng, truth = random.Random(0), [Span(at, at + 2, "A") for at in range(0, 12, 3)]

    def opinion(name, care):
        return Answer(
            [s if rng.random() < care else Span(s.start, s.end, rng.choice("BC")) for s in truth], author=name
        )

    documents = [[opinion(name, 0.97 if name in "ab" else 0.4) for name in "abxyz"] for _ in range(40)]
    other = [Span(0, 2, "B")]
    documents.append([Answer(truth[:1] if name in "ab" else other, author=name) for name in "abxyz"])
    assert weighted_vote(documents)[-1] == truth[:1]


@pytest.mark.skipif(not CROWD.exists(), reason="the ner-mturk data is not beside the checkout")
def test_the_weighted_vote_beats_a_majority_on_real_crowd_labels():
    scores = crowd.measure(CROWD)
    assert scores["weighted"] >= 0.78 > scores["majority"]


def test_overlapping_readings_are_one_dispute():
    whole, parts = [Span(0, 4, "ORG")], [Span(0, 2, "LOC"), Span(2, 4, "ORG")]
    (dispute,) = entity_disputes([Answer(whole), Answer(parts), Answer(parts), Answer([])])
    assert [(each.entities, each.votes) for each in dispute.options] == [(parts, 2), (whole, 1), ([], 1)]


@pytest.mark.parametrize("gold", [CHINESE, ENGLISH])
def test_changed_copies_longer_texts_and_pieces_are_found(gold):
    rng = random.Random(0)
    near = [
        gold.upper(),
        " ".join(gold),
        "前言。" * 3000 + gold + "后记。" * 3000,
        gold[: len(gold) * 2 // 3],
    ]
    for _copy in range(12):
        changed = list(gold)
        for at in rng.sample(range(len(gold) - 3), 3):
            changed[at] = rng.choice(["", "某", changed[at] + "x"])
        near.append("".join(changed))
    far = [gold[:8] + "，与此无关的另一句话 and nothing else in common", "".join(rng.sample(gold, len(gold)))]
    assert NearDuplicates([gold], near + far, 0.8).among(enumerate(near + far)) == set(range(len(near)))


def test_boilerplate_makes_no_near_duplicates():
    rng = random.Random(0)
    organs = ["肝脏", "胆囊", "胰腺", "脾脏", "双肾", "膀胱"]
    reports = [
        "".join(f"{organ}形态大小正常，未见明显异常。" for organ in rng.sample(organs, 3))
        + f"结节约{rng.randrange(100, 999)}×{rng.randrange(100, 999)}mm，编号{rng.randrange(10**6)}。"
        for _ in range(2000)
    ]
    gold, pool = ["未见明显异常", *reports[:50]], reports[50:]
    planted = [gold[1].replace("正常", "如常", 1), f"复查：{gold[2]}请结合临床。"]
    found = NearDuplicates(gold, reports, 0.8).among(enumerate(planted + pool))
    assert found == {0, 1}


def test_a_long_form_that_differs_only_at_its_end_is_no_reprint():
    form = "".join(chr(0x4E00 + 31 * n) for n in range(120))
    rng = random.Random(0)
    filled = [f"{form}单号{rng.randrange(10**11, 10**12)}" for _ in range(300)]
    assert NearDuplicates(filled[:10], filled, 0.8).among(enumerate(filled[10:])) == set()


def test_doubt_equals_cleanlabs_worst_token_score():
    rank = pytest.importorskip("cleanlab.token_classification.rank", reason="cleanlab is not installed")
    tags, spans = tag_names(["A", "B"], "BIOES"), [Span(0, 3, "A"), Span(4, 5, "B")]
    texts = list(np.random.default_rng(0).dirichlet(np.ones(len(tags)), (20, 7)))
    given = [tags.index(tag) for tag in spans_to_tags(spans, 7, "BIOES")]
    theirs = rank.get_label_quality_scores([given] * 20, texts)[0]
    assert [doubt(spans, tags, chances) for chances in texts] == pytest.approx(1 - theirs)


def test_a_label_that_nobody_looked_for_raises_no_doubt():
    tags, chances = ["O", "S-A"], np.array([[0.25, 0.75]])
    assert (doubt([], tags, chances), doubt([], tags, chances, {"A"})) == (0.75, 0)


def test_three_readings_of_one_name_never_make_no_entity_the_proposal():
    opinions = [
        Answer([Span(0, end, label)], author=label + str(end))
        for end, label in ((4, "公司"), (4, "机构"), (3, "公司"))
    ]
    (dispute,) = entity_disputes(opinions, weighted_vote([opinions])[0])
    assert [(len(option.entities), option.votes) for option in dispute.options if option.proposed] == [(1, 1)]
