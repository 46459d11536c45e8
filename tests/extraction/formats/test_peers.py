"""The corners of Prodigy's, Label Studio's and doccano's exports."""

import json
from collections import Counter

import pytest

from extraction.formats import BadLines, read, writer_for
from extraction.formats.unread import REPLACED
from extraction.spans import Example, Span
from tests.extraction.formats.samples import TEXT, load, marked, refusal, zipped

PER, LOC = Span(0, 2, "PER"), Span(3, 5, "LOC")


def prodigy(span, view="ner_manual", answer="accept", **fields):
    spans = [{"start": span.start, "end": span.end, "label": span.label}]
    return {"text": TEXT, "_input_hash": 5, "_view_id": view, "spans": spans, "answer": answer} | fields


@pytest.mark.parametrize("who", [{}, {"_session_id": "kim"}])
def test_prodigys_passes_are_joined(source, who):
    (example,) = load(source([prodigy(PER, **who), prodigy(LOC, **who)]))
    assert (example.entities, example.labelled) == ([PER, LOC], True)


def test_a_later_pass_corrects_and_another_person_stays_apart(source):
    rows = [
        prodigy(Span(0, 2, "ORG"), _session_id="a"),
        prodigy(PER, _session_id="a"),
        prodigy(LOC, _session_id="b"),
    ]
    (example,) = load(found := source(rows))
    assert ([own.entities for own in example.annotations], found.notes[REPLACED]) == ([[PER], [LOC]], 1)


@pytest.mark.parametrize("first", ["ner", "ner_manual"])
def test_yes_or_no_answers_are_never_complete_work(source, first):
    (example,) = load(
        source([prodigy(PER, first), prodigy(Span(2, 3, "X"), "ner", "reject"), prodigy(LOC, "ner")])
    )
    assert (example.entities, example.labelled, example.status) == ([PER, LOC], False, "unlabelled")


def task(text, start, end, mention):
    region = {"type": "labels", "value": {"start": start, "end": end, "text": mention, "labels": ["LOC"]}}
    return [{"data": {"text": text}, "annotations": [{"result": [region]}]}]


def test_label_studios_wordings_may_differ_by_blanks_or_a_part_of_a_word(source):
    text = "In Perth,  Australia."
    for mention in ("Perth, Australia", "erth,  Austral"):
        assert marked(source(task(text, 3, 20, mention))) == [(text, ["Perth,  Australia/LOC"])]
    assert refusal(source(task(text, 2, 8, "Perth"))).code == "mention_mismatch"
    assert refusal(source(task(TEXT, 2, 5, "北京"))).code == "mention_mismatch"


def test_label_studios_paths_are_no_texts(source):
    assert refusal(source(task("/data/upload/4/0a1b-my notes.txt", 0, 9, None))).code == "path_for_text"


def test_label_studios_csv_has_a_row_for_each_annotator(source):
    cell = '"[{""start"": 0, ""end"": 2, ""labels"": [""PER""]}]"'
    (example,) = load(
        source(f"annotation_id,annotator,id,ner,text\n11,1,5,{cell},{TEXT}\n12,2,5,,{TEXT}", "a.csv")
    )
    assert [(own.author, own.entities) for own in example.annotations] == [("1", [PER]), ("2", [])]


def test_doccanos_members_may_have_approved_different_texts_or_none(source):
    def member(*ids):
        return "\n".join(
            json.dumps({"id": n, "text": TEXT, "label": [[0, 2, "PER"]], "Comments": []}) for n in ids
        )

    found = load(source(zipped({"a.jsonl": member(1, 2), "b.jsonl": member(2, 3), "c.jsonl": ""})))
    assert [[own.author for own in e.annotations] for e in found] == [["a"], ["a", "b"], ["b"]]


def test_brats_offsets_may_count_the_byte_order_mark(source):
    assert marked(source(zipped({"a.txt": f"\ufeff{TEXT}", "a.ann": "T1\tPER 1 3\t李雷"}))) == [
        (TEXT, ["李雷/PER"])
    ]


def test_spacy_gets_no_entity_with_a_blank_at_its_edge():
    lost = Counter()
    (line,) = writer_for("spacy")([Example("in Perth .", [Span(2, 9, "LOC")])], lost)
    assert (json.loads(line)[1]["entities"], lost.total()) == ([[3, 8, "LOC"]], 1)


@pytest.mark.parametrize(
    "bad", ['{"id": 1, "text', json.dumps({"id": 1, "text": TEXT, "label": [[0, 9, "X"]]})]
)
def test_a_text_whose_row_one_member_lost_is_not_settled_by_the_others(source, bad):
    rows = [json.dumps({"id": n, "text": TEXT, "label": [[0, 2, "PER"]], "Comments": []}) for n in (1, 2)]
    found = source(zipped({"a.jsonl": "\n".join(rows), "b.jsonl": f"{bad}\n{rows[1]}"}))
    assert [(e.id, e.labelled) for e in BadLines().sift(read(found))] == [(1, False), (2, True)]


def test_label_studios_csv_with_its_headers_respelled(source):
    row = '{0},{0},5,"[{{""start"": 0, ""end"": {0}, ""labels"": [""PER""]}}]",' + TEXT
    (example,) = load(
        source("\n".join(["Annotation ID,ANNOTATOR,Id,Label,Text", *map(row.format, "12")]), "a.csv")
    )
    assert ([own.author for own in example.annotations], example.meta) == (["1", "2"], {})
