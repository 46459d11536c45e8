import random
from collections import Counter
from itertools import chain

import pytest
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2
from sklearn.metrics import cohen_kappa_score

from extraction.quality.agreement import common_ground, compare, kappa, token_tags
from extraction.quality.corrections import corrections
from extraction.quality.scores import Tally, score
from extraction.spans import Answer, Example, Relation, Span, flatten
from extraction.tags import spans_to_tags

ORG, SHORT, LOC = Span(0, 4, "ORG"), Span(0, 2, "ORG"), Span(6, 8, "LOC")
TEXT = "青禾公司位于合肥"


def test_strict_lenient_and_token_scores():
    scores = score([Example(TEXT, [ORG, LOC])], [Example(TEXT, [SHORT, LOC])])
    assert [scores["strict"][name] for name in ("precision", "recall", "f1")] == [0.5, 0.5, 0.5]
    assert (scores["lenient"]["f1"], scores["token"]["f1"]) == (1, 0.8)
    assert (scores["labels"]["LOC"]["f1"], scores["lengths"]["6+"]["f1"]) == (1, None)


def test_a_label_that_nobody_looked_for_is_not_scored():
    gold = Example(TEXT, [ORG], unknown_labels=frozenset({"LOC"}))
    assert score([gold], [Example(TEXT, [ORG, LOC])])["strict"]["f1"] == 1


@pytest.mark.parametrize("padding", ["", "无" * 1000])
def test_agreement_shows_its_counts_and_unlabelled_text_does_not_raise_it(padding):
    first = Answer([Span(0, 2, "ORG"), Span(3, 5, "LOC"), Span(6, 8, "ORG")], author="a")
    second = Answer([Span(0, 2, "ORG"), Span(3, 5, "ORG")], author="b")
    found = compare("青禾在成都和蓝湾签约。" + padding, [second, first])
    assert (found.tallies["strict",], found.tallies["strict",].f1) == (Tally(1, 3, 2), 0.4)
    assert found.tallies["boundary",].f1 == 0.8
    assert (found.counts["kind", "label"], found.counts["kind", "missed"]) == (1, 1)
    assert (found.counts["confusion", "LOC", "ORG"], found.counts["wording", "蓝湾"]) == (1, 1)


def test_relations_agree_whatever_the_order_of_their_entities():
    opinions = [Answer([ORG, LOC], [Relation(0, 1, "位于")]), Answer([LOC, ORG], [Relation(1, 0, "位于")])]
    assert compare(TEXT, opinions).tallies["relations",].f1 == 1


def _random_spans(rng, length):
    starts = [rng.randrange(length - 3) for _ in range(rng.randrange(6))]
    return flatten(Span(start, start + rng.randint(1, 3), rng.choice("AB")) for start in starts)


@pytest.mark.parametrize("seed", range(3))
def test_scores_equal_seqevals_strict_mode_and_scikit_learns_kappa(seed):
    rng, text = random.Random(seed), "字" * 12
    pairs = [(_random_spans(rng, 12), _random_spans(rng, 12)) for _ in range(80)]
    pairs += [(first, first) for first, _second in pairs[:30]]
    gold, guessed = ([spans_to_tags(pair[side], 12, "BIO") for pair in pairs] for side in (0, 1))
    theirs = classification_report(gold, guessed, mode="strict", scheme=IOB2, output_dict=True)
    ours = score(*([Example(text, pair[side]) for pair in pairs] for side in (0, 1)))
    for row, other in [
        (ours["strict"], theirs["micro avg"]),
        *((ours["labels"][x], theirs[x]) for x in "AB"),
    ]:
        expected = [other["precision"], other["recall"], other["f1-score"]]
        assert [row["precision"], row["recall"], row["f1"]] == pytest.approx(expected)
    found = [compare(text, [Answer(one, author="a"), Answer(other, author="b")]) for one, other in pairs]
    assert sum((each.tallies["strict",] for each in found), Tally()).f1 == pytest.approx(
        theirs["micro avg"]["f1-score"]
    )
    expected = cohen_kappa_score(list(chain(*gold)), list(chain(*guessed)))
    assert kappa(sum((each.tags for each in found), Counter())) == pytest.approx(expected)


def test_a_token_is_a_word_where_there_are_spaces():
    assert token_tags("New York的天气, ok", [Answer([Span(0, 8, "LOC")])]) == [["B-LOC", "I-LOC", *"OOOOO"]]


def test_common_ground_keeps_relations_whatever_the_order():
    one, other = (
        Answer([ORG, LOC], [Relation(0, 1, "位于")]),
        Answer([LOC, SHORT, ORG], [Relation(2, 0, "位于")]),
    )
    assert common_ground([one, other]) == one


def test_a_moved_edge_is_one_error_and_spares_its_relation():
    link = [Relation(0, 1, "位于")]
    found = corrections(Answer([SHORT, LOC], link), Answer([ORG, LOC], link))
    assert ([change.kind for change in found.changes], found.entities, found.relations) == (
        ["boundary"],
        2,
        1,
    )


def test_spurious_and_missed_entities_both_count():
    found = corrections(Answer([ORG]), Answer([LOC]))
    assert ([change.kind for change in found.changes], found.errors, found.entities) == (
        ["spurious", "missed"],
        2,
        2,
    )


def test_an_entity_of_a_label_that_nobody_looked_for_is_neither_hit_nor_miss():
    spans = [Span(0, 1, "A"), Span(1, 2, "B")]
    truth = Example("甲乙", spans, unknown_labels=frozenset("B"))
    assert score([truth], [Example("甲乙", spans)])["strict"]["f1"] == 1


def test_nested_recall_counts_the_entities_inside_longer_ones():
    outer, inner = [Span(0, 6, "A")], [Span(0, 2, "B"), Span(2, 4, "B")]
    assert (
        score([Example("北京大学医院", outer + inner)], [Example("北京大学医院", outer + inner[:1])])[
            "nested_recall"
        ]
        == 0.5
    )
    assert score([Example("北京大学医院", outer)], [Example("北京大学医院", outer)])["nested_recall"] is None
