"""Nothing that looks like annotation is passed over in silence."""

import pytest

from extraction.formats import BadLines, read
from extraction.formats.unread import Doubts
from extraction.records import dump_record, parse_record
from extraction.spans import Span
from tests.extraction.formats.samples import TEXT, load, refusal, zipped

PER = {"start": 0, "end": 2, "label": "PER"}


def questions(found):
    doubts = Doubts()
    for example in load(found):
        doubts.see(example)
    return [question.code for question in doubts.questions(found.notes, trusted=True)]


@pytest.mark.parametrize(
    "field",
    [
        {"marks": [{"a": 3, "b": 5}]},
        {"out": {"by": {"T": ["", {"from": 3, "to": 5, "name": "LOC"}]}}},
        {"facts": [{"h": "李雷", "r": "位于", "t": "北京"}]},
        {"output": '{"LOC": ["北京"]}'},
        {"entity": "LOC: 北京"},
        {"more": ["O", "B-LOC"]},
    ],
)
def test_an_unread_field_is_questioned_unless_it_is_declared_as_metadata(source, field):
    record = {"text": TEXT, "entities": [PER]}
    assert questions(source([record | field])) == ["annotation_unread"]
    assert questions(source([record | {"meta": field}])) == []


@pytest.mark.parametrize(
    "entities",
    [
        {
            "entities": [
                {"start": 2, "end": 5, "label": "疾病", "negated": True, "id": "T1", "name": "高血压"}
            ]
        },
        {"mentions": [{"begin": 2, "mention": "高血压", "type": "疾病", "negated": True, "score": 0.9}]},
    ],
)
def test_an_entity_field_that_is_not_read_is_named(source, entities):
    file = source([{"text": "否认高血压病史"} | entities])
    (example,) = read(file)
    (question,) = Doubts().questions(file.notes, trusted=True)
    assert (len(example.entities), "“negated”" in question.explain()) == (1, True)


def test_ordinary_metadata_is_not_questioned(source):
    fields = {"owner": "李雷", "tags": ["news"], "entity_id": "7", "page": 3, "by": [{"name": "王芳"}]}
    assert questions(source([{"text": TEXT, "entities": [PER]} | fields])) == []


@pytest.mark.parametrize(
    "text", ["{{PER:李雷}}在", "<PER>李雷</PER>在", "李雷/nr 在/p 北京/ns", "李雷|||0  1  PER"]
)
def test_markup_in_a_text_is_questioned(source, text):
    assert questions(source([{"text": TEXT, "entities": [PER]}, {"text": text}])) == ["annotation_unread"]


def test_a_replaced_row_is_questioned(source):
    row = {"id": 1, "text": TEXT, "annotator": 1, "annotation_id": 1}
    rows = [row | {"ner": [{"start": start, "end": start + 2, "labels": ["X"]}]} for start in (0, 3)]
    assert questions(source(rows)) == ["annotation_unread"]


@pytest.mark.parametrize(
    "record",
    [
        ["Mira left", {"entities": [[0, 3, "PER"]]}],
        {"text": "Mira left", "label": [[0, 3, "PER"]]},
        {"text": "Mira left", "entities": [{"start": 0, "end": 3, "label": "PER"}]},
    ],
)
def test_ends_inside_words_are_questioned_and_the_advice_works(source, record):
    assert questions(source([record])) == ["entities_cut_words"]
    assert load(source([record], ends_included=True))[0].entities == [Span(0, 4, "PER")]


@pytest.mark.parametrize("lost", ["T2\tLOC 3 5\t南京", "T2\tLOC 0 1;3 4\t李 北"])
def test_a_document_that_lost_an_entity_is_never_complete(source, lost):
    (example,) = BadLines().sift(read(source(zipped({"a.txt": TEXT, "a.ann": f"T1\tPER 0 2\t李雷\n{lost}"}))))
    converted = parse_record(dump_record(example))
    assert (converted.labelled, converted.entities) == (False, [Span(0, 2, "PER")])


def test_a_region_of_html_leaves_its_document_unlabelled(source):
    region = {"type": "hypertextlabels", "value": {"start": "/p[1]", "end": "/p[1]"}}
    task = {"data": {"html": "<p>Mira</p>"}, "annotations": [{"completed_by": 1, "result": [region]}]}
    assert not load(source([task]))[0].labelled


def test_an_empty_text_is_passed_over_and_counted(source):
    found = source([{"text": TEXT}, {"text": ""}, {"text": " "}])
    assert (len(load(found)), found.notes["Empty texts, passed over"]) == (1, 2)
    assert refusal(source([{"text": ""}])).code == "empty_text"


@pytest.mark.parametrize(
    ("content", "named"),
    [
        (b"PAR1\x15\x04\x00", "damaged"),
        ('<?xml version="1.0"?>\n<a b="1"/>', "XML"),
        (b"Rar!\x1a\x07", "ZIP"),
    ],
)
def test_a_format_that_is_not_read_is_named(source, content, named):
    assert named in refusal(source(content)).explain()
