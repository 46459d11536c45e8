"""Each writer's file, read again, gives what its format can hold."""

import csv
import io
import json
import tempfile
from collections import Counter
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from zipfile import ZipFile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extraction.formats import Hints, Source, good_rows, read, writer_for
from extraction.formats.losses import OVERLAPS
from extraction.formats.preparing.cleanup import clean
from extraction.formats.preparing.masking import Masker
from extraction.formats.preparing.passages import divide, passage_starts, unite
from extraction.quality.agreement import agree
from extraction.spans import Example, Relation, Span, flatten

LETTERS = "李雷在北京，。 \u3000\t\r\n\u2028😀𠮷aB1Ａ#=\"',\\<&"


@st.composite
def examples(draw):
    text = draw(st.text(LETTERS, max_size=25)) + "完" + draw(st.text(LETTERS, max_size=5))
    inked = [at for at, character in enumerate(text) if not character.isspace()]
    span = st.builds(
        lambda a, b, label, attributes: Span(min(a, b), max(a, b) + 1, label, attributes=attributes),
        *[st.sampled_from(inked)] * 2,
        st.sampled_from(["PER", "机构", "creative-work"]),
        st.sampled_from([{}, {"否定": "是"}]),
    )
    spans = draw(st.lists(span, unique=True, max_size=4))
    link = st.builds(Relation, *[st.integers(0, max(len(spans) - 1, 0))] * 2, st.sampled_from(["位于", "in"]))
    relations = draw(st.lists(link, unique=True, max_size=3)) if spans else []
    return Example(text, spans, relations, meta=draw(st.sampled_from([{}, {"text": "别的", "页": 3}])))


datasets = st.lists(examples(), min_size=1, max_size=3).map(
    lambda some: [replace(e, id=f"n-{n}") for n, e in enumerate(some)]
)


def written(name, dataset, lost=None):
    return b"".join(writer_for(name)(dataset, Counter() if lost is None else lost))


def round_trip(name, dataset, lost=None):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "export")).write_bytes(written(name, dataset, lost))
        source = Source(path, encoding="utf-8", hints=Hints(code_points=name == "doccano-code-points"))
        return list(good_rows(read(source), name))


PARTS = {
    "relations": lambda e: e.answer.triples(),
    "attributes": lambda e: [span.attributes for span in e.entities],
    "meta": lambda e: e.meta,
}


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        *((name, list(PARTS)) for name in ("jsonl", "label-studio", "label-studio-json")),
        *((name, ["relations", "meta"]) for name in ("doccano", "doccano-code-points")),
        *((name, ["relations", "attributes"]) for name in ("brat", "brat-events", "entities-csv")),
    ],
)
@settings(max_examples=30)
@given(datasets)
def test_formats_with_offsets(name, parts, dataset):
    lost = Counter()
    again = round_trip(name, dataset, lost)
    assert [(e.id, e.text, list(e.entities)) for e in again] == [(e.id, e.text, e.entities) for e in dataset]
    for part in parts:
        assert list(map(PARTS[part], again)) == list(map(PARTS[part], dataset))
    unheld = {
        "relations": sum(len(e.relations) for e in dataset),
        "attributes": sum(len(span.attributes) for e in dataset for span in e.entities),
        "meta": sum(bool(e.meta) for e in dataset),
    }
    assert lost.total() == sum(count for part, count in unheld.items() if part not in parts)


@pytest.mark.parametrize("name", ["spacy", "spacy-binary", "huggingface", "parquet"])
@settings(max_examples=30)
@given(datasets)
def test_flat_formats_keep_the_text_and_the_longer_entity(name, dataset):
    lost = Counter()
    again = round_trip(name, dataset, lost)
    assert [(e.text, e.entities) for e in again] == [(e.text, flatten(e.entities)) for e in dataset]
    assert lost[OVERLAPS] == sum(len(e.entities) for e in dataset) - sum(len(e.entities) for e in again)


def without_blanks(example, spans):
    def packed(text):
        return "".join(text.split())

    return packed(example.text), [
        (len(packed(example.text[: s.start])), packed(example.text[s.start : s.end]), s.label) for s in spans
    ]


@pytest.mark.parametrize("name", ["conll", "conll-bioes"])
@given(datasets)
def test_conll_keeps_all_but_the_blanks(name, dataset):
    again = round_trip(name, dataset)
    assert [without_blanks(e, e.entities) for e in again] == [
        without_blanks(e, flatten(e.entities)) for e in dataset
    ]


@given(datasets)
def test_spo_keeps_the_wording_of_each_relation(dataset):
    def worded(e):
        return {
            (e.text[h.start : h.end], h.label, label, e.text[t.start : t.end], t.label)
            for h, label, t in e.answer.triples()
        }

    assert list(map(worded, round_trip("spo", dataset))) == list(map(worded, dataset))


@pytest.mark.parametrize(
    ("text", "places", "lines"),
    [
        ("去宁波了", [(1, 3)], "去 O\n宁 B-LOC\n波 I-LOC\n了 O"),
        ("Oslobound trains", [(0, 4)], "Oslo B-LOC\nbound O\ntrains O"),
        ("宁波温州", [(0, 2), (2, 4)], "宁 B-LOC\n波 I-LOC\n温 B-LOC\n州 I-LOC"),
    ],
)
def test_conll_moves_no_label(text, places, lines):
    assert (
        written("conll", [Example(text, [Span(*place, "LOC") for place in places])]).decode()
        == f"{lines}\n\n"
    )


def test_a_csv_has_a_bom_and_no_formula():
    dataset = [Example("=1+1", [Span(0, 4, "@x")], id="-7")]
    content = written("entities-csv", dataset)
    assert (content[:3], written("jsonl", dataset)[:1]) == (b"\xef\xbb\xbf", b"{")
    assert list(csv.reader(io.StringIO(content.decode("utf-8-sig"))))[1] == [
        "'-7",
        "'=1+1",
        "'@x",
        "0",
        "4",
        "",
        "'=1+1",
        "'=1+1",
        "",
        "",
    ]


def test_label_studios_config_names_every_label():
    dataset = [Example("李雷", [Span(0, 2, '<"人">', attributes={"text": "是"})], [Relation(0, 0, "R&D")])]
    config = ElementTree.fromstring(ZipFile(io.BytesIO(written("label-studio", dataset))).read("config.xml"))
    assert [config.find(f".//{tag}").get("value") for tag in ("Label", "Relation", "Choice")] == [
        '<"人">',
        "R&D",
        "是",
    ]


@given(examples(), st.integers(1, 12))
def test_passages_tile_the_text_and_cut_nothing(example, size):
    passages = divide(example, passage_starts(example, size))
    whole = unite(passages)
    assert all(passage.text.strip() for passage in passages)
    assert whole.text == example.text
    assert agree(whole.answer, example.answer)


def test_passages_end_at_sentences():
    example = Example("他说：“走。”大家都走了。It costs 3.5 yuan. Next one.")
    assert [p.text for p in divide(example, passage_starts(example, 8))] == [
        "他说：“走。”",
        "大家都走了。",
        "It costs 3.5 yuan. ",
        "Next one.",
    ]


@given(examples())
def test_cleaning_moves_entities_with_their_words(example):
    cleaned = clean(example, Counter())
    narrow = replace(example, text=example.text.replace("Ａ", "A"))
    assert without_blanks(cleaned, cleaned.entities) == without_blanks(narrow, example.entities)
    assert (cleaned.relations, clean(cleaned, Counter()).text) == (example.relations, cleaned.text)
    assert "\t" not in cleaned.text


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("证件11010519491231002X。", "证件" + "*" * 18 + "。"),
        ("电话+86 138-0013-8000或0551-62345678", "电话" + "*" * 17 + "或" + "*" * 13),
        ("张三丰见了ANN和Anna", "***见了***和Anna"),
        ("2024年收入1380013元，订单138001380001234567", "2024年收入1380013元，订单138001380001234567"),
    ],
)
def test_masking_keeps_the_length(text, masked):
    assert Masker(["张三", "三丰", "Ann"]).mask(Example(text), Counter()).text == masked


def test_doccanos_records_all_have_the_same_keys():
    dataset = [Example("甲", id=1, meta={"页": 3}, split="dev"), Example("乙")]
    first, second = map(json.loads, written("doccano", dataset).splitlines())
    assert first.keys() == second.keys()
    assert [(e.id, e.meta, e.split) for e in round_trip("doccano", dataset)] == [
        (1, {"页": 3}, "dev"),
        (None, {}, ""),
    ]


def test_an_id_that_is_a_phone_number_is_not_kept_by_masking():
    ids = [Masker().mask(Example("青禾", id=key), Counter()).id for key in (13812345678, "n-7", None)]
    assert ids == [None, "n-7", None]
