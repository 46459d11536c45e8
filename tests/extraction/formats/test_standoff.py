"""Offsets that stand apart from their text."""

import pytest

from extraction.formats.unread import CONCEPTS
from tests.extraction.formats.samples import TEXT, load, marked, refusal, zipped

PUBTATOR = (
    "9|t|Zolprax.\n9|a|A rash.\n9\t0\t7\tZolprax\tDrug\tC1\n9\t11\t15\trash\tSign\tD1\n9\tCID\tC1\tD1\n\n"
)


@pytest.mark.parametrize(
    "content",
    [
        f"{TEXT}|||0    1    PER|||3    4    LOC|||\n",
        zipped({"a-1.txt": "李雷\t0\t1\tPER\n北京\t3\t4\tLOC\n", "a-1.txtoriginal.txt": f"{TEXT}\n"}),
        zipped({"a.tsv": "PER\t0\t2\t李雷\nLOC\t3\t5\t北京\n", "a.txt": TEXT}),
        zipped({"a.txt": TEXT, "a.a1": "T1\tPER 0 2\t李雷", "a.a2": "T2\tLOC 3 5\t北京"}),
    ],
    ids=range(4),
)
def test_offsets_beside_a_text(source, content):
    assert marked(source(content)) == [(TEXT, ["李雷/PER", "北京/LOC"])]


def test_pubtator_joins_title_and_abstract_and_names_what_it_leaves(source):
    assert marked(found := source(PUBTATOR)) == [("Zolprax. A rash.", ["Zolprax/Drug", "rash/Sign"])]
    assert found.notes[CONCEPTS] == 1
    assert refusal(source(PUBTATOR.replace("11\t15", "10\t14"))).code == "mention_mismatch"


def test_an_events_roles_are_relations_from_its_trigger(source):
    marks = "E2\tSay:T3 Theme:E1\nE1\tBe:T2 Agent2:T1\nT1\tPER 0 2\t李雷\nT2\tBe 2 3\t在\nT3\tSay 3 5\t北京"
    (example,) = load(source(zipped({"a.txt": TEXT, "a.ann": marks})))
    roles = {(head.label, role, tail.label) for head, role, tail in example.answer.triples()}
    assert roles == {("Be", "Agent", "PER"), ("Say", "Theme", "Be")}
