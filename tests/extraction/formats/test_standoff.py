"""Offsets that stand apart from their text."""

import pytest

from extraction.formats.unread import CONCEPTS
from extraction.spans import Relation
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


WEBANNO = """#FORMAT=WebAnno TSV 3.3
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.lexmorph.type.pos.POS|PosValue
#T_SP=de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity|identifier|value
#T_RL=webanno.custom.Link|label|BT_de.tudarmstadt.ukp.dkpro.core.api.ner.type.NamedEntity


#Text=😀 Mira
1-1\t0-2\t😀\tX\t_\t_\t_\t_\t
1-2\t3-7\tMira\tN\tQ1\tPER\t_\t_\t

#Text=Perthshire Labs
2-1\t8-18\tPerthshire\tN\t*[1]\tBIG\\_ORG[1]\tat\t1-2[0_1]\t
2-1.1\t8-13\tPerth\t_\t*\tLOC\t_\t_\t
2-2\t19-23\tLabs\tN\t*[1]\tBIG\\_ORG[1]\t_\t_\t
"""
XMI = """<?xml version="1.0" encoding="UTF-8"?>
<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:cas="http:///uima/cas.ecore" xmlns:c="http:///webanno/custom.ecore"
 xmlns:s="http:///de/tudarmstadt/ukp/dkpro/core/api/segmentation/type.ecore">
<s:Token xmi:id="9" sofa="1" begin="0" end="2"/>
<c:Name xmi:id="2" sofa="1" begin="3" end="7" value="PER" identifier="Q1"/>
<c:Name xmi:id="3" sofa="1" begin="8" end="23" value="BIG_ORG"/><c:LOC xmi:id="4" sofa="1" begin="8" end="13"/>
<c:Link xmi:id="5" sofa="1" begin="8" end="23" Governor="2" Dependent="3" label="at"/>
<cas:Sofa xmi:id="1" sofaID="_InitialView" sofaString="😀 Mira&#10;Perthshire Labs"/><cas:View sofa="1" members="2"/>
</xmi:XMI>"""


@pytest.mark.parametrize(
    "content",
    [WEBANNO, WEBANNO.replace("\n", "\r\n"), zipped({"a.xmi": XMI, "TypeSystem.xml": "<a/>"})],
    ids=range(3),
)
def test_inceptions_layers(source, content):
    found = source(content)
    assert marked(found) == [
        ("😀 Mira\nPerthshire Labs", ["Mira/PER", "Perth/LOC", "Perthshire Labs/BIG_ORG"])
    ]
    (example,) = load(found)
    assert (example.relations, example.entities[0].attributes) == (
        [Relation(0, 2, "at")],
        {"identifier": "Q1"},
    )
    assert all("typesystem" in note for note in +found.notes)


def test_an_inception_project_has_each_persons_answer_and_the_curators(source):
    files = {"exportedproject.json": "{}", "source/a.txt": "x", "annotation/a.txt/INITIAL_CAS.tsv": WEBANNO}
    files |= {
        "annotation/a.txt/li.tsv": WEBANNO.replace("LOC", "GPE"),
        "curation/a.txt/CURATION_USER.tsv": WEBANNO,
    }
    (example,) = load(source(zipped(files)))
    assert [own.author for own in example.annotations] == ["li", "CURATION_USER"]
    assert (example.entities[1].label, example.status) == ("LOC", "accepted")


def test_offsets_after_bars_exclude_their_ends_if_only_that_fits_or_the_user_says_so(source):
    assert marked(source(f"{TEXT}|||0 2 PER|||3 5 LOC|||\n")) == [(TEXT, ["李雷/PER", "北京/LOC"])]
    assert marked(source(f"{TEXT}|||0 2 PER|||\n", mapping="ends=excluded")) == [(TEXT, ["李雷/PER"])]


def test_joined_webanno_files_are_refused(source):
    assert "second document" in refusal(source(WEBANNO * 2)).explain()


def test_an_xmi_feature_with_several_values_is_read(source):
    xmi = (
        '<xmi:XMI xmlns:xmi="http://www.omg.org/XMI" xmlns:c="http:///custom.ecore">'
        '<c:Span xmi:id="2" sofa="1" begin="0" end="2"><labels>PER</labels></c:Span>'
        '<c:Span xmi:id="3" sofa="1" begin="3" end="5"><labels>LOC</labels></c:Span>'
        f'<c:Sofa xmi:id="1" sofaString="{TEXT}"/></xmi:XMI>'
    )
    assert marked(source(xmi)) == [(TEXT, ["李雷/PER", "北京/LOC"])]
