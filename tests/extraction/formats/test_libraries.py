"""Our exports load in the real spaCy and `datasets`, and we read what those write."""

import json
import os
import subprocess
import sys
from collections import Counter
from importlib.util import find_spec

import pytest

from extraction.formats import load, writer_for
from extraction.formats.peers.spacy_strings import string_id
from extraction.spans import Category, Example, Span
from tests.extraction.formats.samples import refusal

DATASET = [
    Example("😀李雷在  北京\n", [Span(1, 3, "PERSON"), Span(6, 8, "城市")], categories=[Category("出行")]),
    Example(" A number of Oslobound trains, Mr. O'Neil said.", [Span(13, 17, "LOC")]),
]
SPACY = os.environ.get("SPACY_PYTHON") or (find_spec("spacy") and sys.executable)
IN_SPACY = """
import json, sys, spacy
from spacy.tokens import DocBin
from spacy.training import Corpus
nlp = spacy.blank("xx")
docs = [example.reference for example in Corpus(sys.argv[1])(nlp)]
print(json.dumps([[d.text, [[e.start_char, e.end_char, e.label_] for e in d.ents], d.cats] for d in docs]))
nlp.add_pipe("ner")
nlp.update(list(Corpus(sys.argv[1])(nlp)), sgd=nlp.initialize(lambda: Corpus(sys.argv[1])(nlp)))
docs[1].spans["sc"] = [docs[1].char_span(13, 29, "ORG")]
DocBin(docs=docs).to_disk(sys.argv[1])
"""


def exported(path, name):
    path.write_bytes(b"".join(writer_for(name)(DATASET, Counter())))
    return path


@pytest.mark.skipif(not SPACY, reason="spaCy is not installed; SPACY_PYTHON may name a Python that has it")
def test_spacy_trains_on_our_file_and_we_read_its_own(tmp_path):
    path = exported(tmp_path / "a.spacy", "spacy-binary")
    assert json.loads(subprocess.check_output([SPACY, "-c", IN_SPACY, path])) == [
        [e.text, [[s.start, s.end, s.label] for s in e.entities], {"出行": float(bool(e.categories))}]
        for e in DATASET
    ]
    first, second = load(path)
    assert (first.text, first.entities, first.categories) == (
        DATASET[0].text,
        DATASET[0].entities,
        [Category("出行")],
    )
    assert second.entities == [Span(13, 17, "LOC"), Span(13, 29, "ORG")]


def test_strings_have_the_numbers_that_spacy_3_8_gives_them():
    assert list(map(string_id, ["PERSON", "_", "城市", "abcdefghijk"])) == [
        380,
        456,
        3003330081082525897,
        5522910178018213070,
    ]


def test_datasets_loads_our_parquet_and_we_read_its_own(tmp_path, source):
    import datasets

    ours = datasets.Dataset.from_parquet(str(exported(tmp_path / "a.parquet", "parquet")), cache_dir=tmp_path)
    tags = ours.features["ner_tags"].feature.int2str(ours[0]["ner_tags"])
    assert (tags, ours[0]["categories"]) == (["O", "B-PERSON", "I-PERSON", "O", "B-城市", "I-城市"], ["出行"])
    ours.to_parquet(tmp_path / "b.parquet")
    ours.save_to_disk(tmp_path / "saved")
    for name in ("b.parquet", "saved"):
        assert [(e.text, e.entities) for e in load(tmp_path / name)] == [
            (e.text, e.entities) for e in DATASET
        ]
    assert refusal(source((tmp_path / "b.parquet").read_bytes()[:-20])).code == "damaged_file"


def test_parquet_with_an_object_of_lists_and_a_null_text(tmp_path):
    import pyarrow
    from pyarrow import parquet

    entities = {"start": [0, 5], "end": [4, 9], "label": ["PER", "LOC"]}
    table = pyarrow.table({"text": ["Mira Oslo", None], "entities": [entities, None]})
    parquet.write_table(table, path := tmp_path / "a.parquet")
    assert [e.entities for e in load(path)] == [[Span(0, 4, "PER"), Span(5, 9, "LOC")]]
