"""Near-duplicates and groups, sealing, and final acceptance."""

import pytest

from annotator.corpus.models import Document
from annotator.corpus.splits.model_input import take_snapshot
from annotator.corpus.splits.near_duplicates import may_be_gold
from annotator.corpus.splits.training_data import learnable
from annotator.learning.models import ModelVersion
from annotator.quality.final_acceptance import has_read_gold
from annotator.workflow.batches import near_gold
from extraction.spans import Answer, Category, Span
from tests.annotator.gold_texts import NEAR, SECRET, fresh
from tests.annotator.helpers import configure, look, page, press, remove
from tests.cast import RIGHT, WRONG, records, run_queued_jobs


def version(person, number, **card):
    project = fresh(person)
    return ModelVersion.objects.create(
        project=project, number=number, snapshot=take_snapshot(project), card=card, label_ids={}
    )


@pytest.mark.parametrize("gold_first", [True, False])
def test_near_duplicates_are_held_whenever_they_arrive(team, gold_first):
    uploads = [
        lambda: team.admin.upload([{"text": SECRET, "entities": RIGHT}], use="annotations", split="gold"),
        lambda: team.lead.upload(
            [{"text": text, "entities": RIGHT} for text in [*NEAR, SECRET]], use="annotations"
        ),
    ]
    for upload in uploads if gold_first else uploads[::-1]:
        upload()
    team.lead.upload(records(3, entities=RIGHT), use="annotations")
    assert not learnable(fresh(team.lead)).filter(text__contains="鹦鹉螺").exists()
    assert "鹦鹉螺" not in str([team.lead.export("all"), team.lead.get("documents/")])
    assert [may_be_gold(fresh(team.lead), text) for text in (NEAR[1], "青禾位于合肥")] == [True, False]
    assert team.lead.get("gold/")["held"] == 4
    team.lead.post("gold/let-through/", {"allowed": True}, status=403)
    press(team.admin, "quality/gold/let-through/", allowed="true")
    assert sorted(r["text"] for r in team.lead.export() if r["split"] == "near_gold") == sorted(NEAR)
    assert not learnable(fresh(team.lead)).filter(text__contains="鹦鹉螺").exists()
    assert team.admin.post("gold/let-through/", {"allowed": False})["held"] == 4


def test_a_large_pool_is_searched_in_a_job_before_sealing(team, monkeypatch):
    monkeypatch.setattr(near_gold, "AT_ONCE", 1)
    team.lead.upload([{"text": text} for text in (SECRET, NEAR[0])])
    team.admin.post("batches/", {"size": 1, "kind": "gold"})
    team.a.work(), team.b.work()
    assert team.admin.post("gold/seal/", status=409)["code"] == "still_searching"
    run_queued_jobs()
    assert team.admin.post("gold/seal/")["held"] == 1


def test_a_group_shares_its_split(team):
    configure(team, group_key="病人")
    team.lead.upload([record | {"meta": {"病人": n // 3}} for n, record in enumerate(records(90))])
    team.admin.post("batches/", {"size": 4, "kind": "gold"})
    for _batch in range(3):
        team.lead.post("batches/", {"size": 30})
    splits = {}
    for meta, split in Document.objects.values_list("meta", "split"):
        splits.setdefault(meta["病人"], set()).add(split)
    kinds = [sorted(each) for each in splits.values()]
    assert (kinds.count(["gold"]), kinds.count(["gold", "held"])) == (1, 1)
    assert all(len(each) == 1 for each in kinds if "gold" not in each)
    assert kinds.count(["dev"]) < 16  # about a fifth, not every group with one lucky document


def test_only_the_chosen_experts_and_the_adjudicator_see_gold(team):
    team.lead.upload([{"text": SECRET, "meta": {"船": "鹦鹉螺"}}])
    batch = team.admin.post("batches/", {"kind": "gold", "people": ["a", "b"]})
    remove(team, "b")
    assert (team.lead.next(), len(team.a.work()), len(look(team, batch)["needs"])) == (None, 1, 1)
    team.lead.post(f"batches/{batch['id']}/reassign/", {"to": "lead"}, status=403)
    team.admin.post(f"batches/{batch['id']}/reassign/", {"to": "lead"})
    team.lead.work(WRONG)
    assert (team.lead.get("agreement/")["documents"], team.admin.get("gold/")["ready_to_seal"]) == (1, True)
    paths = [
        "guideline/",
        "quality/agreement/?meta=船",
        "quality/agreement/documents/",
        "quality/errors/",
        "quality/gold/",
        "quality/errors/wording/?wording=舟山",
    ]
    shown = [page(team.admin, path) for path in paths] + [
        team.admin.client.get(f"/batches/{batch['id']}/work/").text
    ]
    assert [text for text in shown if "鹦鹉" in text] == []


def test_final_acceptance_counts_every_use_and_shows_only_totals(solo, monkeypatch):
    found = Answer([Span(0, 2, "ORG")])
    monkeypatch.setattr(
        "annotator.quality.final_acceptance.run_model", lambda version, texts: [found] * len(texts)
    )
    solo.upload([{"text": SECRET, "entities": RIGHT}], use="annotations", split="gold")
    solo.upload(records(3, entities=RIGHT), use="annotations")
    version(solo, 1)
    assert (
        solo.post("gold/final-acceptances/", {"version": 1, "target": 0.6}, status=409)["code"]
        == "not_sealed"
    )
    press(solo, "quality/gold/seal/")
    solo.post("gold/final-acceptances/", {"version": 1}, status=400)
    solo.post("gold/final-acceptances/", {"version": 1, "target": 0.9}, status=202)
    solo.export("gold")
    press(solo, "quality/gold/score/", version=1, target=0.6)
    run_queued_jobs()
    trials = solo.get("gold/final-acceptances/")["results"]
    assert [(trial["use"], trial["passed"]) for trial in trials] == [(3, True), (1, False)]
    assert {name: row["f1"] for name, row in trials[0]["scores"]["labels"].items()} == {"ORG": 1, "LOC": 0}
    shown = page(solo, "quality/gold/")
    assert ("1 / 3" in shown, "鹦鹉" in shown + str(trials)) == (True, False)


def test_final_acceptance_counts_categories(solo, monkeypatch):
    found = Answer(categories=[Category("入院")])
    monkeypatch.setattr("annotator.quality.final_acceptance.run_model", lambda version, texts: [found])
    solo.upload([{"text": SECRET, "entities": [], "categories": ["入院"]}], use="annotations", split="gold")
    solo.upload(records(1, entities=RIGHT), use="annotations")
    version(solo, 1)
    solo.post("gold/seal/")
    solo.post("gold/final-acceptances/", {"version": 1, "target": 0.9})
    run_queued_jobs()
    assert "passed the final test, with an F1 of 1" in page(solo, "quality/gold/")


def test_a_model_that_has_read_gold_is_refused(solo):
    solo.upload([{"text": NEAR[0], "entities": RIGHT}], use="annotations")
    version(solo, 1)
    solo.upload([{"text": SECRET, "entities": RIGHT}], use="annotations", split="gold")
    solo.post("gold/seal/")
    assert (
        solo.post("gold/final-acceptances/", {"version": 1, "target": 0.5}, status=409)["code"] == "read_gold"
    )
    assert not has_read_gold(version(solo, 2))


def test_reading_the_unlabelled_pool_marks_a_model_when_gold_is_drawn_later(solo):
    solo.upload([{"text": SECRET}])
    plain, student = version(solo, 1), version(solo, 2, counts={"pool_documents": 1})
    solo.post("batches/", {"kind": "gold"})
    later = version(solo, 3, counts={"pool_documents": 1})
    assert [has_read_gold(each) for each in (plain, student, later)] == [False, True, False]


def test_a_group_key_that_is_set_late_holds_the_rest_of_a_gold_group(solo):
    solo.upload([{"text": SECRET, "meta": {"病人": "甲"}}], split="gold")
    solo.upload(records(2, entities=RIGHT, meta={"病人": "甲"}), use="annotations")
    assert len(solo.export()) == 2
    solo.call("patch", "", {"settings": {"group_key": "病人"}})
    assert solo.export() == []


def test_gold_is_not_sealed_while_its_batch_is_open(solo):
    solo.upload(records(2))
    solo.post("batches/", {"size": 2, "kind": "gold"})
    solo.work(limit=1)
    assert solo.post("gold/seal/", status=409)["code"] == "nothing_to_seal"
