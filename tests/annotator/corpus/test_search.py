import html
import json
import random
import re
from urllib.parse import quote

import pytest

from annotator.corpus.models import Document, SearchBlock
from annotator.corpus.search import index
from annotator.corpus.search.selection import Selection, first_ids
from tests.cast import RIGHT, WRONG, records, run_queued_jobs


def ids(person, query):
    return [record["id"] for record in person.get(f"documents/?{query}")["results"]]


def test_the_index_finds_what_a_scan_finds(solo, monkeypatch):
    monkeypatch.setattr(index, "CHARACTERS", 60)
    rng = random.Random(1)
    letters = "北京上海合肥青禾蓝湾位于aBc %_😀"
    for _ in range(2):
        solo.upload(
            [{"text": "始" + "".join(rng.choices(letters, k=rng.randint(1, 12)))} for _ in range(150)]
        )
    SearchBlock.objects.filter(pk__in=list(SearchBlock.objects.values_list("pk", flat=True))[::7]).delete()
    texts = dict(Document.objects.order_by("id").values_list("id", "text"))
    for wording in ("".join(rng.choices(letters + "Ab", k=rng.randint(1, 3))) for _ in range(60)):
        after = rng.choice([0, *texts])
        expected = [pk for pk, text in texts.items() if pk > after and wording.lower() in text.lower()]
        assert first_ids(solo.project, Selection(q=wording), after=after, count=20) == expected[:20]


def test_the_index_rules_out_runs_without_the_word(solo, monkeypatch):
    monkeypatch.setattr(index, "CHARACTERS", 100)
    solo.upload([*records(200), {"text": "去了敦煌"}])
    assert sum(is_run for _first, _last, is_run in index.stretches(solo.project, "敦煌", 0)) == 1


def test_filters_and_paging(team):
    team.admin.call("patch", "", {"settings": {"second_opinion_share": 0}})  # or the lead is kept blind
    team.lead.upload(
        [
            record | {"meta": {"来源": "报纸" if n else "网站", "page": n}}
            for n, record in enumerate(records(4))
        ]
    )
    chosen = [record["pk"] for record in team.lead.get("documents/")["results"][:2]]
    batch = team.lead.post("documents/batch/", {"ids": chosen}, status=201)
    team.a.submit(team.a.next(), WRONG)
    assert ids(team.lead, f"batch={batch['id']}") == ["n-0", "n-1"]
    (done,) = ids(team.lead, "annotator=a")
    assert ids(team.lead, "label=LOC") == ids(team.lead, "status=submitted") == [done]
    assert ids(team.lead, "label=ORG") == ids(team.lead, "label=none") == []
    assert (ids(team.lead, f"meta={quote('来源=网站')}"), ids(team.lead, "meta=page=3&q=合肥")) == (
        ["n-0"],
        ["n-3"],
    )
    page = team.lead.get(f"documents/?q={quote('合肥')}&limit=3")
    assert ids(team.lead, page["next"].partition("?")[2]) == ["n-3"]
    assert team.lead.post("documents/delete/", {"confirm": 4}, status=409)["code"] == "in_open_batch"


def test_deleting_needs_the_right_count(solo):
    solo.upload(records(12, entities=RIGHT), use="annotations")
    assert (
        "3 documents and 3 annotations" in solo.post("documents/delete/", {"q": "第1"}, status=409)["message"]
    )
    page = f"/projects/{solo.project.pk}/documents/delete/?q=第1"
    assert 'name="confirm" value="3"' in solo.client.get(page).text
    solo.client.post(page, {"confirm": 3}, format="multipart")
    run_queued_jobs()
    assert (len(solo.export()), ids(solo, "q=第1")) == (9, [])


@pytest.mark.parametrize("query", ["ids=x", "batch=x", "meta=novalue"])
def test_a_filter_that_cannot_be_read_selects_nothing(solo, query):
    assert solo.client.get(f"/projects/{solo.project.pk}/documents/delete/?{query}").status_code == 400


def test_history_shows_each_change_and_gold_has_none(solo):
    own = [{"author": "li", "entities": RIGHT}, {"author": "wang", "entities": RIGHT[:1]}]
    solo.upload(records(1, annotations=own), use="annotations")
    pk = Document.objects.get().pk
    history = solo.get(f"documents/{pk}/")["history"]
    assert [(r["author"], r["final"], r["added"], r["removed"]) for r in history] == [
        ("li", True, ["青禾 ORG", "合肥 LOC"], []),
        ("wang", False, ["青禾 ORG"], []),
    ]
    assert "2. Second opinion wang" in solo.client.get(f"/projects/{solo.project.pk}/documents/{pk}/").text
    Document.objects.update(split="gold")
    solo.get(f"documents/{pk}/", status=404)


def test_an_export_says_what_it_left_out(solo):
    nested = [*RIGHT, {"start": 0, "end": 1, "label": "LOC"}]
    solo.upload(records(2, entities=nested), use="annotations")
    reply = solo.api.get(f"/api/v1/projects/{solo.project.pk}/export/?format=conll&q=第1")
    assert [n["count"] for n in json.loads(reply["X-Left-Out"]) if "overlap" in n["what"]] == [1]
    job = solo.post("exports/", {"format": "conll", "q": "第1"}, status=202)
    run_queued_jobs()
    assert "overlap a longer one" in solo.client.get(f"/jobs/{job['id']}/").text
    assert solo.get(f"exports/{job['id']}/") == reply.getvalue().decode()


def test_a_gold_export_is_for_admins_as_a_job_too(team):
    team.lead.post("exports/", {"scope": "gold"}, status=403)
    job = team.admin.post("exports/", {"scope": "gold"})
    run_queued_jobs()
    team.lead.get(f"exports/{job['id']}/", status=404)


def test_history_shows_a_second_opinion_whole_and_an_adjudication_against_the_first(team):
    team.lead.upload(records(1))
    team.lead.post("batches/", {"kind": "pilot"})
    team.a.work(RIGHT), team.b.work(RIGHT[:1]), team.lead.work(RIGHT[1:])
    path = f"documents/{team.project.documents.get().pk}/"
    assert team.lead.client.get(f"/projects/{team.project.pk}/{path}").text.count("<del>青禾 ORG</del>") == 1
    history = team.lead.get(path)["history"]
    assert [(each["second_opinion"], each["added"], each["removed"]) for each in history[1:]] == [
        (True, ["青禾 ORG"], []),
        (False, [], ["青禾 ORG"]),
    ]


def test_the_export_menu_of_a_filtered_page_gives_what_the_page_found(solo):
    solo.upload(records(12, entities=RIGHT), use="annotations")
    found = solo.client.get(f"/projects/{solo.project.pk}/documents/?q=第1").text
    for title in ("Accepted work", "Everything, with"):
        link = html.unescape(re.search(f'href="([^"]+)">{title}', found)[1])
        assert b"".join(solo.client.get(link).streaming_content).count(b"\n") == 3
