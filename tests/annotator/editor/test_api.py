"""What the editor calls: drafts, skips, questions, own work, wordings, attributes and passages."""

from datetime import timedelta

import pytest
from django.utils import timezone

from annotator.corpus.models import Annotation, Document
from annotator.workflow.models import Assignment, Task
from tests.annotator.helpers import NEGATED, change_label, start_batch
from tests.cast import RIGHT, WRONG, bare, records


def save(person, task, entities, version, writer, **options):
    body = {"entities": entities, "version": version, "writer": writer}
    return person.call("put", f"/tasks/{task['id']}/draft/", body, **options)


def test_a_draft_returns_renews_the_lease_and_counts_time(solo):
    solo.upload(records(1))
    task, now = solo.next(), timezone.now()
    Task.objects.update(lease_ends=now)
    Assignment.objects.update(started=now - timedelta(hours=1))
    assert save(solo, task, RIGHT, 0, "tab") == {"version": 1}
    assert Task.objects.get().lease_ends > now + timedelta(minutes=29)
    assert bare(solo.next()["draft"]["entities"]) == RIGHT
    assert solo.export() == []
    solo.submit(task)
    assert 120 <= Annotation.objects.get().seconds < 130
    assert solo.get(f"/tasks/{task['id']}/")["draft"] is None


def test_another_tab_can_overwrite_neither_a_draft_nor_a_submit(solo):
    solo.upload(records(1))
    task = solo.next()
    path = f"/tasks/{task['id']}/submit/"
    save(solo, task, RIGHT, 0, "first")
    assert save(solo, task, WRONG, 0, "second", status=409)["code"] == "draft_conflict"
    for _again in range(2):  # the first tab never saw a reply
        solo.post(path, {"entities": RIGHT, "version": 0, "writer": "first"})
    solo.post(path, {"entities": WRONG, "version": 1, "writer": "second"}, status=409)
    assert bare(solo.export()[0]["entities"]) == RIGHT
    assert Annotation.objects.count() == 1


def test_a_question_parks_the_task_until_it_returns_with_the_answer(team):
    start_batch(team, 2, second_opinion_share=0)
    task = team.a.next()
    other = team.a.post(f"/tasks/{task['id']}/question/", {"text": "机构吗", "start": 0, "end": 2})["next"]
    assert team.a.submit(other)["next"] is None
    assert team.b.next() is None
    assert team.a.get("queue/")["empty"]["code"] == "parked"
    team.a.get("questions/", status=403)
    assert team.lead.get("questions/")["results"][0]["questions"][0]["text"] == "机构吗"
    assert "<mark>青禾</mark>" in team.lead.client.get(f"/projects/{team.project.pk}/questions/").text
    assert team.lead.post(f"questions/{task['id']}/", {}, status=400)["code"] == "no_answer"
    team.lead.post(f"questions/{task['id']}/", {"answer": "是"})
    assert team.b.next() is None
    assert team.a.next()["questions"] == [{"start": 0, "end": 2, "text": "机构吗", "answer": "是"}]


@pytest.mark.parametrize("action", ["answer", "label", "exclude"])
def test_a_twice_skipped_document_goes_to_a_lead(team, action):
    start_batch(team, 1, second_opinion_share=0)
    for person in (team.a, team.b):
        task = person.next()
        assert person.post(f"/tasks/{task['id']}/skip/") == {"next": None}
    team.lead.post(f"questions/{task['id']}/", {"action": action})
    team.lead.post(f"questions/{task['id']}/", {"action": action}, status=409)
    if action == "exclude":
        assert Document.objects.get().status == "excluded"
        assert Task.objects.get(pk=task["id"]).state == "cancelled"
    else:
        assert (team.a if action == "answer" else team.lead).next()["id"] == task["id"]


def test_own_work_is_found_with_its_corrections_and_nobody_elses(team):
    start_batch(team, 3, second_opinion_share=0, spot_check_min=1)
    ids = [task["id"] for task in team.a.work(WRONG)]
    assert [row["id"] for row in team.a.get("work/")["results"]] == ids[::-1]
    assert [row["id"] for row in team.a.get(f"work/?before={ids[1]}")["results"]] == ids[:1]
    assert len(team.a.get("work/?q=第1条")["results"]) == 1
    assert team.b.get("work/")["results"] == []
    team.b.get(f"/tasks/{ids[0]}/", status=404)
    team.lead.work(only="check")
    (row,) = team.a.get("work/?corrected=true")["results"]
    shown = team.a.get(f"/tasks/{row['id']}/")
    assert (bare(shown["entities"]), bare(shown["correction"]["entities"])) == (WRONG, RIGHT)
    assert shown["locked"]
    assert team.a.get("queue/") == {
        "empty": None,
        "kinds": {"rework": 2},
        "replies": [],
        "done": 3,
        "left": 2,
        "corrected": 1,
        "unsent": 0,
        "parked": 0,
    }


def test_precedents_come_from_accepted_work_and_not_in_blind_tasks(team):
    team.lead.upload([{"text": "青禾不是青禾", "entities": RIGHT[:1]}], use="annotations")
    start_batch(team, 1, second_opinion_share=0.5)
    first = team.a.next()
    assert team.a.get(f"/tasks/{first['id']}/wording/?q=青禾") == {
        "hidden": False,
        "labels": [{"label": "ORG", "count": 1}],
        "unlabelled": 1,
    }
    assert team.b.get(f"/tasks/{team.b.next()['id']}/wording/?q=青禾")["labels"] == []


@pytest.mark.parametrize(("split", "suggested"), [("pool", RIGHT[:1]), ("dev", [])])
def test_a_wording_is_shared_only_from_the_pool(solo, split, suggested):
    solo.call("patch", "", {"settings": {"dev_size": 0}})
    solo.upload(records(2))
    task = solo.next()
    Document.objects.filter(pk=task["document"]["id"]).update(split=split)
    assert solo.next()["shares_wordings"] == bool(suggested)
    wordings = [{"text": "青禾", "label": "ORG"}, {"text": "位于", "label": "LOC"}]
    reply = solo.post(f"/tasks/{task['id']}/submit/", {"entities": RIGHT, "wordings": wordings})
    assert bare(reply["next"]["entities"]) == suggested


def test_attributes_are_checked_filled_in_and_exported(solo):
    change_label(solo, "ORG", {"attributes": [NEGATED]})
    solo.upload(records(1))
    task = solo.next()
    assert (
        solo.submit(task, [RIGHT[0] | {"attributes": {"否定": "?"}}], status=400)["code"] == "bad_attribute"
    )
    solo.submit(task)
    assert [entity.get("attributes") for entity in solo.export()[0]["entities"]] == [{"否定": "否"}, None]


@pytest.mark.parametrize(
    ("name", "changes", "named"),
    [
        ("LOC", {"key": "x"}, "ORG"),
        ("LOC", {"key": "r"}, "command"),
        ("LOC", {"attributes": [NEGATED | {"key": "1"}]}, "ORG"),
        ("LOC", {"attributes": [NEGATED | {"default": "也许"}]}, "否定"),
    ],
)
def test_a_clash_of_keys_is_named(solo, name, changes, named):
    change_label(solo, "ORG", {"attributes": [NEGATED]})
    assert named in change_label(solo, name, changes, status=400)["message"]


@pytest.mark.parametrize("mode", ["team", "solo"])
def test_passages_go_in_order_to_one_person_with_their_neighbours(team, mode):
    type(team.project).objects.update(mode=mode)
    team.lead.call(
        "patch", "", {"settings": {"second_opinion_share": 0, "dev_size": 0, "shown_meta": "来源"}}
    )
    team.lead.upload(records(8, meta={"来源": "报纸", "患者": "甲"}))
    documents = list(Document.objects.order_by("id"))
    Document.objects.filter(pk__in=[each.pk for each in documents[:2]]).update(status="excluded")
    for at, document in enumerate(documents[2:]):
        Document.objects.filter(pk=document.pk).update(parent=documents[at % 2], offset=at)
    if mode == "team":
        team.lead.post("batches/", {"size": 6})
    team.a.next(), team.b.next()
    first, second = team.a.work(), team.b.work()
    assert [task["document"]["id"] for task in first + second] == [
        each.pk for each in documents[2::2] + documents[3::2]
    ]
    shown = first[1]["document"]
    assert (shown["before"], shown["after"]) == (documents[2].text, documents[6].text)
    assert shown["meta"] == {"来源": "报纸"}


def test_the_label_page_sets_attributes_and_a_relations_ends(solo):
    def post(label, fields):
        common = {"name": label["name"], "color": label["color"]}
        path = f"/projects/{solo.project.pk}/labels/{label['id']}/"
        assert solo.client.post(path, common | fields, format="multipart").status_code == 302

    post(solo.post("labels/", {"name": "位于", "kind": "relation"}), {"heads": ["ORG"]})
    path = f"/projects/{solo.project.pk}/attribute/"
    solo.client.post(
        path, NEGATED | {"kind": "choice", "choices": "否，是", "labels": "ORG"}, format="multipart"
    )
    post(solo.get("labels/")["results"][0], {})
    first, _second, relation = solo.get("labels/")["results"]
    assert first["attributes"] == [NEGATED | {"kind": "choice", "required": False}]
    assert (relation["heads"], relation["tails"], relation["initials"]) == (["ORG"], [], "wy")


def test_a_document_with_two_opinions_is_one_task_left(team):
    team.lead.upload(records(3))
    team.lead.post("batches/", {"size": 3, "kind": "pilot"})
    assert team.a.get("queue/")["left"] == 3
