"""Agreement, people, and errors in accepted work."""

import csv
import html
import io
import re
from datetime import timedelta

import pytest
from django.utils import timezone

from annotator.corpus.models import Annotation, Document
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.batches.imported import check_imported
from annotator.workflow.models import Assignment
from tests.annotator.helpers import configure, look, make, page, press, remove
from tests.cast import RIGHT, WRONG, bare, records, run_queued_jobs

FORMULA = "=1+1位于合肥"


def test_every_number_of_the_agreement_report_opens_its_texts(team):
    team.lead.upload([{"text": FORMULA, "meta": {"来源": "报纸"}}, *records(2, meta={"来源": "网站"})])
    team.lead.post("batches/", {"size": 3, "kind": "pilot"})
    team.a.work(), team.b.work(lambda task: WRONG if task["document"]["text"] == FORMULA else RIGHT)
    report = team.lead.get("agreement/?meta=来源")
    assert (report["matched"], report["entities"], report["boundary"]["matched"]) == (4, [6, 5], 5)
    assert {row["value"]: row["f1"] for row in report["meta"]} == {"报纸": 0, "网站": 1}
    assert report["kinds"] == {"boundary": 0, "label": 1, "missed": 1, "attribute": 0}
    (disputed,) = team.lead.get("agreement/documents/?of=confusion&of=LOC&of=ORG")["results"]
    assert [bare(opinion["entities"]) for opinion in disputed["opinions"]] == [RIGHT, WRONG]
    links = set(
        re.findall(
            r'href="([^"]*/agreement/documents/[^"]*)"', page(team.lead, "quality/agreement/?meta=来源")
        )
    )
    empty = [link for link in links if "位于" not in team.lead.client.get(html.unescape(link)).text]
    assert len(links) > 15
    # Those that count nothing.
    assert sorted(link.rpartition("=")[2] for link in empty) == [
        "3-5",
        "6%2B",
        "boundary",
    ]
    table = list(
        csv.reader(
            io.StringIO(team.lead.client.get(f"/api/v1/projects/{team.project.pk}/agreement/csv/").text)
        )
    )
    assert ["wordings", "'=1"] in [row[:2] for row in table]
    team.a.get("agreement/", status=403)


def test_removing_a_person_keeps_their_work_and_the_figures(team):
    make(team, 3, "pilot")
    team.a.work(limit=2), team.b.work(WRONG)
    before = team.lead.get("agreement/")
    remove(team, "a")
    assert (team.lead.get("agreement/"), before["documents"]) == (before, 2)
    assert sum(bare(record["entities"]) == RIGHT for record in team.lead.export("all")) == 2
    assert team.lead.next()["purpose"] == "label"  # the one that they held
    assert team.lead.get("ledger/")["results"][0]["submitted"]["entities"] == 4


def test_suggestions_count_for_nothing_until_someone_submits(team):
    configure(team, second_opinion_share=0)
    team.lead.upload(records(2, entities=WRONG))
    batch = team.lead.post("batches/", {"size": 2})
    assert bare(team.a.next()["entities"]) == WRONG
    assert (look(team, batch)["tasks"]["done"], team.lead.get("agreement/")["f1"]) == (0, None)
    assert (team.lead.get("quality/health/")["entities"], team.lead.export()) == (0, [])
    team.a.work(WRONG, limit=1), team.a.work(RIGHT[:1])
    sources = [[entity["source"] for entity in record["entities"]] for record in team.lead.export("all")]
    assert sources == [["import"], ["person"]]
    assert (
        next(row for row in team.lead.get("people/")["results"] if row["username"] == "a")["untouched"] == 0.5
    )


def test_the_ledger_leaves_out_idle_time_and_counts_a_revised_task_once_as_it_ended(team):
    configure(team, second_opinion_share=0)
    make(team, 2)
    task = team.a.next()
    Assignment.objects.update(started=timezone.now() - timedelta(hours=5))
    team.a.submit(task, WRONG), team.a.submit(task), team.a.work(), team.lead.work()
    row = team.lead.get("ledger/")["results"][0]
    assert row["submitted"] == row["accepted"] == {"documents": 2, "characters": 22, "entities": 4}
    assert row["hours"] == pytest.approx(120 / 3600, abs=0.002)
    assert team.lead.get("ledger/?until=2020-01-01")["results"] == []
    checker = team.lead.get("ledger/")["results"][1]
    assert (checker["checks"], checker["adjudications"], checker["other_tasks"]) == (2, 0, 2)
    assert '<td class="number">22</td>' in page(team.lead, "ledger/?since=&until=")
    assert team.lead.client.get(f"/projects/{team.project.pk}/ledger/?since=x").status_code == 400


def _import_opinions(person):
    """As an import of several annotators' files leaves them."""
    person.upload(records(3))
    labels = label_set(Project.objects.get(pk=person.project.pk))
    for document in Document.objects.all():
        for name, answer in (("王", RIGHT), ("李", RIGHT), ("赵", WRONG)):
            rows = [row | {"label": labels.id_of(row["label"])} for row in answer]
            revision = Annotation.objects.create(
                document=document, author_name=name, purpose="import", entities=rows, covered=labels.covered()
            )
            document.final = document.final or revision
        document.status = "submitted"
        document.save()


def test_imported_opinions_get_the_report_and_are_adjudicated(solo):
    _import_opinions(solo)
    before = solo.get("agreement/")
    assert (before["documents"], len(before["pairs"])) == (3, 3)
    assert "Adjudication" in press(solo, "quality/agreement/adjudicate/")
    disputes = solo.work()
    proposed = [bare(o["entities"]) for d in disputes[0]["disputes"] for o in d["options"] if o["proposed"]]
    assert proposed == [RIGHT[:1], RIGHT[1:]]
    after = solo.get("agreement/")
    assert (len(solo.export()), after | {"people": before["people"]}) == (3, before)
    # The two who were right share the blame for the third, until each is scored against the ruling.
    assert [each["against_settled"] for each in before["people"]] == [None] * 3
    scores = {p["author"]: (round(p["with_others"], 2), p["against_settled"]["f1"]) for p in after["people"]}
    assert scores == {"王": (0.57, 1), "李": (0.57, 1), "赵": (0, 0)}
    shown = page(solo, "quality/agreement/")
    assert "do not agree enough" in shown
    assert (
        "In what share of all comparisons" in shown
    )  # with three opinions, sums over pairs are not shown as counts
    solo.post("agreement/adjudicate/", status=409)


@pytest.mark.parametrize(("answer", "state"), [(RIGHT, "accepted"), (WRONG, "returned")])
def test_trusted_imports_can_be_put_through_a_spot_check(team, answer, state):
    configure(team, spot_check_min=3)
    team.lead.upload(records(8, entities=answer), use="annotations")
    batch = check_imported(Project.objects.get(), Document.objects.all(), creator=team.lead.user)
    assert (team.lead.export(), len(team.lead.work(only="check"))) == ([], 3)
    assert look(team, {"id": batch.pk})["state"] == state
    team.a.work(), team.lead.work()
    assert [bare(record["entities"]) for record in team.lead.export()] == [RIGHT] * 8


def test_uneven_wordings_are_fixed_in_bulk_and_undone(solo):
    cut = [{"start": 0, "end": 1, "label": "ORG"}, {"start": 1, "end": 2, "label": "ORG"}, RIGHT[1]]
    answers = [RIGHT] * 3 + [[*WRONG, RIGHT[1]], RIGHT[1:], cut, []]
    link = [{"head": 0, "tail": 1, "label": "位于"}]
    rows = [
        r | {"entities": a, "relations": link * (len(a) == 2)}
        for r, a in zip(records(7), answers, strict=True)
    ]
    solo.upload(rows, use="annotations")
    before = solo.export()
    assert solo.get("quality/wordings/")["results"][0] == {
        "text": "青禾",
        "labels": {"ORG": 3, "LOC": 1},
        "left_out": 2,
        "cut": 1,
    }
    ticked = re.findall(r'value="(\d+:\d+)" checked', page(solo, "quality/errors/wording/?wording=青禾"))
    assert "4 documents were changed" in press(
        solo, "quality/errors/wording/fix/?wording=青禾", label="ORG", place=ticked
    )
    assert [bare(record["entities"])[0] for record in solo.export()] == RIGHT[:1] * 7
    assert solo.export()[3]["relations"] == link
    (fix,) = solo.get("quality/fixes/")["results"]
    assert solo.post(f"quality/fixes/{fix['id']}/undo/") == {"restored": 4, "changed_since": 0}
    assert solo.export() == before
    assert solo.get("quality/health/")["empty"] == {"share": 1 / 7, "advised": [0.15, 0.25], "verdict": "low"}
    assert "Add ordinary texts" in page(solo, "quality/")


def test_changing_labels_destroys_nothing(team):
    make(team, 3, "pilot")
    team.a.work(RIGHT[:1]), team.b.work()
    org, loc = (label["id"] for label in team.lead.get("labels/")["results"])
    # In second opinions only.
    assert "3 times" in team.lead.call("delete", f"labels/{loc}/", status=409)["message"]
    team.lead.call("patch", f"labels/{loc}/", {"name": "地点"})
    assert [row["label"] for row in team.lead.get("agreement/")["labels"]] == ["ORG", "地点"]
    team.lead.call("delete", f"labels/{loc}/?merge_into={org}")
    assert team.lead.get("agreement/")["labels"][0]["entities"] == [3, 6]


def test_what_a_model_doubts_becomes_a_review_task(team, settings, tiny_encoder):
    settings.ENCODER = str(tiny_encoder)
    configure(team, dev_size=0)
    team.lead.post("quality/doubts/", status=409)
    team.lead.upload(
        [*records(50, entities=RIGHT), {"text": "青禾位于合肥，第99条。", "entities": WRONG}],
        use="annotations",
    )
    job = team.lead.post("quality/doubts/", {"size": 1}, status=202)
    run_queued_jobs()
    assert team.lead.get(f"/jobs/{job['id']}/")["result"] == {"documents": 51, "tasks": 1}
    assert team.a.next() is None
    (review,) = team.lead.work()
    assert (review["purpose"], bare(review["entities"]), bare(review["doubts"])) == ("review", WRONG, RIGHT)
    assert [bare(record["entities"]) for record in team.lead.export()] == [RIGHT] * 51
    assert "1 found an error" in page(team.lead, "quality/errors/")
