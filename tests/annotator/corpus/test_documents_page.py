"""Documents as a data manager: filters on answers, sorting, paging, and turning a selection into work."""

import re
from urllib.parse import urlencode

import pytest

from annotator.web.marks import css_class, marked_html
from tests.annotator.helpers import NEGATED, change_label, configure, make, page, press
from tests.cast import RIGHT, records


def found(person, **query):
    return [record["id"] for record in person.get(f"documents/?{urlencode(query)}")["results"]]


def test_filters_and_sorts(solo):
    change_label(solo, "ORG", {"attributes": [NEGATED]})
    solo.post("labels/", {"name": "公告", "kind": "category"})
    negated = [RIGHT[0] | {"attributes": {"否定": "是"}}]
    solo.upload(
        [
            {
                "id": "n-10",
                "text": "青禾位于合肥",
                "entities": RIGHT,
                "meta": {"页": 9},
                "categories": ["公告"],
            },
            {"id": "n-9", "text": "合肥不在青禾", "entities": negated, "meta": {"页": 10}},
        ],
        use="annotations",
    )
    solo.upload([{"id": "x", "text": "。" * 900 + "ÉLAN (ΟΔΟΣ)"}])
    for query, ids in [
        ({"q": "élan (οδος"}, ["x"]),
        ({"id": "n-9"}, ["n-9"]),
        ({"mention": "青禾"}, ["n-10"]),
        ({"mention": "合肥", "label": "ORG"}, ["n-9"]),
        ({"attribute": "否定=是"}, ["n-9"]),
        ({"attribute": "否定=否"}, ["n-10"]),
        ({"attribute": "否定=是", "mention": "青禾"}, []),
        ({"category": "公告"}, ["n-10"]),
        ({"review": "imported"}, ["n-10", "n-9"]),
        ({"review": "machine"}, []),
        ({"sort": "id"}, ["x", "n-9", "n-10"]),
        ({"sort": "entities"}, ["n-9", "n-10", "x"]),
        ({"sort": "-meta:页"}, ["n-9", "n-10", "x"]),
        ({"sort": "status"}, ["x", "n-10", "n-9"]),
        ({"sort": "-date", "limit": 1}, ["x"]),
    ]:
        assert found(solo, **query) == ids, query
    assert solo.get("documents/?count=true&limit=1&q=青禾")["count"] == 2
    assert solo.get("documents/?sort=text", status=400)["field"] == "sort"
    shown = page(solo, "documents/?q=élan")
    assert (
        '<b class="hit">ÉLAN</b>' in shown,
        "At character 901 of 911" in shown,
        "1 document<" in shown,
    ) == (True,) * 3
    shown, colours = page(solo, "documents/?columns=页"), page(solo, "colours/")
    assert ("否定=是</i>" in shown, ">公告</span>" in shown, 'dir="auto">10</td>' in shown) == (True,) * 3
    assert f".{css_class('ORG')}{{--label:#" in colours
    assert (css_class("ORG", "否定", "否") in colours, css_class("ORG", "否定", "是") in colours) == (
        True,
        False,
    )


def test_a_row_names_the_first_opinions_author_and_pages_go_both_ways(team):
    make(team, 2, "pilot", pool=52, people=["a", "b"])
    team.a.work(), team.b.work()
    shown = page(team.lead, "documents/?sort=annotator")
    assert (
        re.findall(r'<td class="nowrap">(\w+)</td>\s*<td data-title="Batch">(\d)', shown) == [("a", "1")] * 2
    )
    assert found(team.lead, sort="batch", limit=2) == found(team.lead, status="accepted")
    assert ("52 documents" in shown, "Next page" in shown, "Previous page" in shown) == (True, True, False)
    last = page(team.lead, "documents/?sort=annotator&page=2")
    assert (last.count('name="ids"'), "Previous page" in last) == (2, True)


def test_no_filter_or_sort_tells_of_an_answer_that_is_withheld(team):
    make(team, 2, "pilot")
    team.a.work(limit=1)
    assert found(team.lead, mention="青禾") == []
    assert found(team.lead, sort="entities") == found(team.lead, sort="-entities")[::-1]


@pytest.mark.parametrize("mode", ["solo", "team"])
def test_a_selection_is_labelled_next_and_sent_for_review(request, mode):
    people = request.getfixturevalue(mode)
    lead, annotator = (people, people) if mode == "solo" else (people.lead, people.a)
    lead.upload(records(6))
    if mode == "team":
        configure(people, second_opinion_share=0)
        lead.post("batches/", {"size": 3})
    assert "1 document is next" in press(lead, "documents/label-next/?id=n-4")
    assert annotator.next()["document"]["text"].endswith("第4条。")
    assert lead.post("documents/review/", {}, status=409)["code"] == "nothing_to_review"
    lead.upload([{"text": "青禾位于厦门", "entities": RIGHT}], use="annotations")
    assert lead.post("documents/review/", {"q": "厦门"}) == {"documents": 1}
    lead.post("documents/review/", {"q": "厦门"}, status=409)
    assert lead.project.tasks.get(purpose="review").based_on.document.text == "青禾位于厦门"


def test_entities_nest_and_cross_without_losing_text():
    spans = [{"start": start, "end": end, "label": "<L>"} for start, end in ((0, 4), (1, 2), (3, 6))]
    html = marked_html({"text": "ab<def&", "entities": spans}, 100, hit=(1, 5))
    assert re.sub("<small>.*?</small>|<[^>]+>", "", html) == "ab&lt;def&amp;"
    assert (html.count("<mark"), html.count("</mark>"), "<L>" in html) == (3, 3, False)
