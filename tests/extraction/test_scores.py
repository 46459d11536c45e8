from extraction.quality.agreement import Agreement, common_ground
from extraction.quality.corrections import Corrections, corrections
from extraction.quality.scores import Tally, score
from extraction.spans import Answer, Example, Relation, Span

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


def test_agreement_counts():
    agreement = Agreement()
    first = Answer([Span(0, 2, "ORG"), Span(3, 5, "LOC"), Span(6, 8, "ORG")], author="a")
    agreement.add([first, Answer([Span(0, 2, "ORG"), Span(3, 5, "ORG")], author="b")])
    assert (agreement.total, agreement.total.f1) == (Tally(1, 3, 2), 0.4)


def test_common_ground_keeps_relations_whatever_the_order():
    one, other = (
        Answer([ORG, LOC], [Relation(0, 1, "位于")]),
        Answer([LOC, SHORT, ORG], [Relation(2, 0, "位于")]),
    )
    assert common_ground([one, other]) == one


def test_a_moved_edge_is_one_error_and_spares_its_relation():
    link = [Relation(0, 1, "位于")]
    assert corrections(Answer([SHORT, LOC], link), Answer([ORG, LOC], link)) == Corrections(
        right=1, wrong=1, relations=1
    )


def test_spurious_and_missed_entities_both_count():
    found = corrections(Answer([ORG]), Answer([LOC]))
    assert (found.spurious, found.missed, found.errors, found.entities) == (1, 1, 2, 2)
