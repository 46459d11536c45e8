from collections import Counter
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extraction.models.card import ModelCard
from extraction.models.encoding.alignment import windows
from extraction.models.encoding.encoder import Encoder
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.spans import Example, Span
from extraction.tags import spans_to_tags, tags_to_spans


@pytest.fixture(scope="module", params=[True, False], ids=["characters", "subwords"])
def tagger(request, tiny_encoder):
    return Tagger(Encoder(tiny_encoder), ModelCard(["LOC", "ORG"], Recipe(by_character=request.param)))


def round_trip(tagger, text, spans, scheme="BIOES"):
    tokens = tagger.aligner.tokenize(text, spans)
    tags = spans_to_tags(map(tokens.to_tokens, spans), len(tokens), scheme)
    return [tokens.to_characters(span) for span in tags_to_spans(tags)]


@pytest.mark.parametrize(
    ("text", "span"),
    [
        ("Ⅲ期试验在ＡＢ  医院", (5, 11)),
        ("Oslobound trains", (0, 4)),
        ("约2020cm", (2, 4)),
        ("😀😀𠮷\u200b[SEP]", (1, 4)),
    ],
)
def test_awkward_spans_survive(tagger, text, span):
    assert round_trip(tagger, text, [Span(*span, "ORG")]) == [Span(*span, "ORG")]


@given(st.text("好去 aZİ1Ａ😀\u200b\u0301\n.", max_size=30), st.data(), st.sampled_from(["BIO", "BIOES"]))
def test_any_spans_survive(tagger, text, data, scheme):
    edges = sorted(data.draw(st.sets(st.integers(0, len(text)))))
    spans = [Span(a, b, "LOC") for a, b in pairwise(edges) if text[a:b] == text[a:b].strip()]
    assert round_trip(tagger, text, spans, scheme) == spans


def test_windows_end_at_sentences_and_overlap(tagger):
    text = "青禾公司在合肥设厂，很好。" * 100
    tokens = tagger.aligner.tokenize(text)
    cut = windows(text, tokens, 126)
    assert (cut[0].start, cut[-1].stop, max(map(len, cut)) <= 126) == (0, len(text), True)
    assert all(
        text[left.stop - 1] == "。" and 30 <= left.stop - right.start <= 50 for left, right in pairwise(cut)
    )


def allowed_tags(tagger, example, counts=None):
    """For each token of the last window."""
    *_others, last = tagger.targets(example, Counter() if counts is None else counts)
    head = tagger.heads.entities
    return [[tag for tag, ok in zip(head.tags, row, strict=True) if ok] for row in head.allowed(last)]


def test_training_sees_the_tail_of_a_long_text(tagger):
    assert allowed_tags(tagger, Example("好" * 600 + "去昆明", [Span(601, 603, "LOC")]))[-3:] == [
        ["O"],
        ["B-LOC"],
        ["E-LOC"],
    ]


def test_of_nested_entities_the_longer_is_kept_and_the_other_counted(tagger):
    tags = allowed_tags(
        tagger, Example("杭州西溪医院开诊", [Span(0, 2, "LOC"), Span(0, 6, "ORG")]), counts := Counter()
    )
    assert (tags[0], counts["entities_left_out"]) == (["B-ORG"], 1)


def test_a_label_that_nobody_looked_for_is_not_taught_as_absent(tagger):
    tags = allowed_tags(tagger, Example("好去", [Span(0, 1, "ORG")], unknown_labels=frozenset({"LOC"})))
    assert tags == [["S-ORG"], ["O", "B-LOC", "I-LOC", "E-LOC", "S-LOC"]]


def test_an_answer_settles_only_its_own_stretch(tagger):
    answer = Example("好去昆明好", [Span(2, 4, "LOC")], settled=[(1, 3)], labelled=False)
    assert [tags if len(tags) == 1 else "any" for tags in allowed_tags(tagger, answer)] == [
        "any",
        ["O"],
        ["B-LOC"],
        ["E-LOC"],
        "any",
    ]
