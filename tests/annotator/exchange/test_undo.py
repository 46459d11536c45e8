"""What is held, excluded or created by mistake can be taken back, and never slips past a gate on the way."""

import pytest

from annotator.corpus.models import Document
from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.workflow.batches import near_gold
from tests.annotator.gold_texts import NEAR, OTHER, SECRET, fresh
from tests.annotator.helpers import look, make, press
from tests.cast import RIGHT, records, run_queued_jobs


def splits():
    return dict(
        Document.objects.filter(origin__published=True, came_as_gold=False).values_list("text", "split")
    )


@pytest.mark.parametrize("ending", ["undone", "failed"])
def test_gold_that_is_gone_holds_nothing_but_other_gold_still_does(solo, monkeypatch, ending):
    solo.upload([{"text": text} for text in [*NEAR, SECRET, OTHER, OTHER[:-2]]])
    solo.upload([{"text": OTHER}], split="gold")
    if ending == "failed":
        monkeypatch.setattr("annotator.exchange.imports.pipeline.add_attributes", lambda *given: 1 / 0)
    job = solo.upload([{"text": SECRET}], split="gold")
    assert set(splits().values()) == {"held"}
    if ending == "undone":
        solo.call("delete", f"imports/{job['result']['import']}/")
    clear_abandoned_imports()
    assert {text for text, split in splits().items() if split == "held"} == {OTHER, OTHER[:-2]}


def test_nobody_sees_near_duplicates_while_a_large_pool_is_searched(team, monkeypatch):
    monkeypatch.setattr(near_gold, "AT_ONCE", 1)
    team.lead.upload([{"text": NEAR[0]}])
    team.admin.post("batches/", {"size": 1})
    team.lead.upload([{"text": SECRET, "meta": {"k": "v"}}, {"text": NEAR[1]}])
    team.admin.post("batches/", {"size": 1, "kind": "gold", "where": {"k": "v"}})
    assert team.a.next()["document"]["text"] == SECRET
    assert team.lead.get("documents/", status=409)["code"] == "still_searching"
    assert "鹦鹉" not in team.lead.client.get(f"/projects/{team.project.pk}/documents/").text
    assert team.lead.post("batches/", {"size": 1}, status=409)["code"] == "still_searching"
    team.lead.post("rules/try/", {"label": "ORG", "pattern": "鹦鹉"}, status=409)
    run_queued_jobs()
    assert team.lead.get("documents/")["results"] == []


def test_a_solo_queue_waits_for_the_search_of_a_large_pool(solo, monkeypatch):
    monkeypatch.setattr(near_gold, "AT_ONCE", 1)
    solo.upload([{"text": SECRET, "meta": {"k": "v"}}, {"text": NEAR[0]}, {"text": OTHER}])
    solo.post("batches/", {"size": 1, "kind": "gold", "where": {"k": "v"}})
    assert [task["document"]["text"] for task in solo.work()] == [SECRET]
    assert solo.get("queue/")["empty"]["code"] == "still_searching"
    run_queued_jobs()
    assert [task["document"]["text"] for task in solo.work()] == [OTHER]


def test_a_batch_never_accepts_a_document_that_left_it_and_was_labelled_in_another(team):
    team.lead.upload([{"text": NEAR[0]}, {"text": OTHER}])
    first = team.admin.post("batches/", {"size": 2, "people": ["a"]})
    team.admin.upload([{"text": SECRET, "entities": RIGHT}], use="annotations", split="gold")
    team.admin.post("gold/let-through/", {"allowed": True})
    second = team.admin.post("batches/", {"size": 1, "people": ["b"]})
    team.a.work(limit=1)
    while (task := team.b.next())["batch"] == first["id"]:
        team.b.submit(task)
    team.b.submit(task)
    team.lead.post(f"batches/{second['id']}/cancel/")
    team.b.work(), team.lead.work()
    assert look(team, first)["state"] == "accepted"
    assert [record["text"] for record in team.lead.export()] == [OTHER]


def exclude_next(person, lead):
    task = person.next()
    person.post(f"/tasks/{task['id']}/question/", {"text": "?"})
    lead.post(f"questions/{task['id']}/", {"action": "exclude"})
    return f"documents/{task['document']['id']}/restore/"


def test_an_excluded_document_can_be_put_back(solo):
    solo.upload(records(1))
    path = exclude_next(solo, solo)
    assert solo.next() is None
    press(solo, path)
    assert len(solo.work()) == 1
    assert solo.post(path, status=409)["code"] == "not_excluded"


def test_but_not_while_its_batch_is_open(team):
    batch = make(team, 3)
    path = exclude_next(team.a, team.lead)
    team.a.post(path, status=403)
    assert team.lead.post(path, status=409)["code"] == "batch_open"
    team.lead.post(f"batches/{batch['id']}/cancel/")
    team.lead.post(path)
    assert team.lead.post("batches/", {"size": 9})["size"] == 3


def test_undoing_an_import_removes_its_labels_unless_they_were_used(solo):
    solo.upload(records(1))
    entities = [{"start": n, "end": n + 1, "label": name} for n, name in enumerate(["ORG", "X", "Y", "Z"])]
    job = solo.upload([{"text": OTHER, "entities": entities}], use="annotations")
    solo.submit(solo.next(), [entities[1]])
    solo.post("rules/", {"label": "Y", "pattern": "闸门"})
    solo.call("delete", f"imports/{job['result']['import']}/")
    assert sorted(fresh(solo).labels.filter(active=True).values_list("name", flat=True)) == [
        "LOC",
        "ORG",
        "X",
        "Y",
    ]


def test_a_few_unsearched_arrivals_do_not_close_the_documents_page(solo, monkeypatch):
    monkeypatch.setattr(near_gold, "AT_ONCE", 2)
    solo.upload([{"text": SECRET}], split="gold")
    solo.upload(records(3))
    latest = solo.upload([{"text": OTHER}])["result"]["import"]
    solo.project.imports.filter(pk=latest).update(screened_to=0)  # as after a live text
    assert len(solo.get("documents/")["results"]) == 4
