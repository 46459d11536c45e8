"""Categories, events, codes and graphs, in and out."""

import csv
import io
from collections import Counter
from zipfile import ZipFile

import pytest

from extraction.formats import WRITERS, writer_for
from extraction.formats.preparing.cleanup import clean
from extraction.formats.preparing.passages import divide, unite
from extraction.formats.preparing.relabelling import relabel
from extraction.formats.unread import SHARED_TRIGGERS
from extraction.spans import Category, Example, Relation, Span
from tests.extraction.formats.samples import TEXT, load, zipped

HOLD_CATEGORIES = {"jsonl", "doccano", "doccano-code-points", "label-studio", "label-studio-json", "spacy"}
HOLD_CATEGORIES |= {"spacy-binary", "huggingface", "parquet", "entities-csv"}
CODE = {"code": "Q1"}
DEALS = Example(
    "青禾以3亿收购蓝湾，它又以5亿收购远岫",
    [
        *(Span(0, 2, "公司", attributes=CODE), Span(3, 5, "金额"), Span(5, 7, "收购"), Span(7, 9, "公司")),
        *(Span(10, 11, "公司"), Span(13, 15, "金额"), Span(15, 17, "收购"), Span(17, 19, "公司")),
    ],
    [Relation(at + 2, at + n, role) for at in (0, 4) for n, role in ((0, "买方"), (1, "价格"), (3, "Arg1"))],
    id="d-1",
)


def written(name, examples, lost=None):
    return b"".join(writer_for(name)(examples, Counter() if lost is None else lost))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize("entities", [[], [Span(0, 2, "PER")]])
def test_a_format_keeps_categories_or_counts_them(source, name, entities):
    dataset = [
        Example(TEXT, entities, categories=[Category("出行; 远"), Category("新闻")]),
        Example("韩梅去上海"),
    ]
    content = written(name, dataset, lost := Counter())
    if name in HOLD_CATEGORIES:
        assert [list(e.categories) for e in load(source(content))] == [list(e.categories) for e in dataset]
    assert lost["Categories left out"] == (0 if name in HOLD_CATEGORIES else 2)


@pytest.mark.parametrize(
    ("content", "hints", "meta"),
    [
        ([{"text": TEXT, "cats": ["甲", "乙"], "entities": []}], {}, {"cats": ["甲", "乙"]}),
        ([[TEXT, {"cats": {"甲": 1, "丙": 0.0, "乙": True}}]], {}, {}),
        ([{"text": TEXT, "topic": {"choices": ["甲", "乙"]}}], {"category_column": "topic"}, {}),
        (f"text,类型\n{TEXT},甲、乙", {"category_column": "2"}, {}),
        (f"text,Categories\n{TEXT},甲; 乙", {}, {"Categories": "甲; 乙"}),
    ],
)
def test_categories_as_others_write_them(source, content, hints, meta):
    (example,) = load(source(content, "a.csv" if isinstance(content, str) else "a.json", **hints))
    assert (example.categories, example.meta, example.labelled) == (
        [Category("甲"), Category("乙")],
        meta,
        True,
    )


def test_each_step_of_an_import_keeps_categories():
    example = Example("甲。 乙。", categories=[Category("旧"), Category("删")])
    parts = divide(clean(relabel(example, {"旧": "新", "删": ""}, Counter()), Counter()), [0, 2])
    assert [each.categories for each in (*parts, unite(parts))] == [[Category("新")]] * 3


@pytest.mark.parametrize("name", ["duee", "brat-events"])
def test_two_events_in_a_sentence_keep_their_own_roles(source, name):
    (again,) = load(source(content := written(name, [DEALS])))
    assert (again.entities, again.answer.triples()) == (DEALS.entities, DEALS.answer.triples())
    if name == "brat-events":
        lines = ZipFile(io.BytesIO(content)).read("d-1.ann").decode().splitlines()
        assert (sorted(line[0] for line in lines if line[0] != "T"), again.entities[0].attributes) == (
            ["E", "E", "N"],
            CODE,
        )


def test_duee_without_offsets_takes_the_nearest_mention_and_names_what_it_cannot_hold(source):
    event = {"event_type": "在", "trigger": "在", "arguments": [{"role": "地", "argument": "北京"}]}
    absent = event | {"arguments": [{"role": "环节", "argument": "筹备"}]}
    found = source([{"text": f"北京的{TEXT}", "event_list": events} for events in ([event], [event, absent])])
    whole, lacking = load(found)
    assert (whole.entities[1], whole.labelled, lacking.labelled) == (Span(6, 8, "地"), True, False)
    assert found.notes[SHARED_TRIGGERS] == 1


def test_brats_attributes_of_events_equivalences_and_links(source):
    marks = "A1\tNegation E1\nE1\tBe:T2\nT1\tPER 0 2\t李雷\nT2\tBe 2 3\t在\n*\tEquiv T1 T2\nN1\tReference T1 Wiki:7\t李"
    (example,) = load(source(zipped({"a.txt": TEXT, "a.ann": marks})))
    assert [span.attributes for span in example.entities] == [{"Wiki": "7"}, {"Negation": "true"}]
    assert example.relations == [Relation(0, 1, "Equiv")]


def test_a_graph_joins_mentions_by_code_and_by_link_and_never_events():
    linked = Example(DEALS.text, DEALS.entities, [*DEALS.relations, Relation(4, 0, "同指")], id="d-1")
    other = Example(
        "=青禾\n科技", [Span(0, 6, "公司", attributes=CODE), Span(4, 6, "行业")], [Relation(0, 1, "属于")]
    )
    archive = ZipFile(io.BytesIO(written("graph", [linked, other])))
    nodes, edges = (
        list(csv.DictReader(io.StringIO(archive.read(n).decode("utf-8-sig")))) for n in archive.namelist()
    )
    names = {node["id:ID"]: node["name"] for node in nodes}
    assert list(names.values()) == ["青禾", "3亿", "收购", "蓝湾", "5亿", "收购", "远岫", "科技"]
    roles = {}
    for edge in edges:
        roles.setdefault(edge[":START_ID"], []).append(names[edge[":END_ID"]])
    assert list(roles.values()) == [["青禾", "3亿", "蓝湾"], ["青禾", "5亿", "远岫"], ["科技"]]
    assert [edges[-1][n] for n in (":START_ID", "document", "head", "tail_start:int")] == [
        "n1",
        "2",
        "'=青禾 科技",
        "4",
    ]
