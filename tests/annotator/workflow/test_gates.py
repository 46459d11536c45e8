"""Corrections and appeals, and what a lead may do to a batch."""

import pytest

from annotator.workflow.models import Task
from annotator.workflow.tasks.eligibility import project_needs
from tests.annotator.helpers import configure, look, make, page, press, remove, submit
from tests.cast import RIGHT, WRONG, bare, records


@pytest.fixture
def small(team):
    """Batches with no second opinions, and a sample of four."""
    configure(team, second_opinion_share=0, spot_check_min=4)
    return team


def test_an_error_has_a_reason_that_its_author_sees_and_appeals(small):
    batch = make(small, 4)
    small.a.work()
    note = {"start": 4, "end": 6, "reason": "slip", "comment": "这里不是地名"}
    submit(small.lead, small.lead.next(), RIGHT[:1], notes=[note])
    (shown,) = small.a.get("corrections/")["results"]
    assert (shown["kind"], shown["reason"], shown["comment"]) == ("spurious", "slip", "这里不是地名")
    assert small.b.get("corrections/")["results"] == []
    small.b.post(f"corrections/{shown['id']}/appeal/", {"reason": "x"}, status=404)
    assert "合肥是城市" in press(small.a, f"corrections/{shown['id']}/appeal/", reason="合肥是城市")
    small.a.post(f"corrections/{shown['id']}/appeal/", {"reason": "again"}, status=409)
    small.a.post(f"corrections/{shown['id']}/rule/", {"upheld": True}, status=403)
    assert "1 appeal waits" in page(small.lead, "")
    assert "Appeal upheld" in press(small.lead, f"corrections/{shown['id']}/rule/", upheld="true")
    small.lead.work()
    check = look(small, batch)["spot_check"]
    assert (check["errors"], check["appeals_upheld"]) == (0, 1)
    assert [bare(record["entities"]) for record in small.lead.export()] == [RIGHT] * 4


def test_the_guidelines_faults_are_counted_apart(small):
    batch = make(small, 4)
    small.a.work()
    check = small.lead.next()
    bad = {"entities": RIGHT[:1], "notes": [{"start": 4, "end": 6, "reason": "no such"}]}
    assert small.lead.post(f"/tasks/{check['id']}/submit/", bad, status=400)["code"] == "unknown_reason"
    submit(small.lead, check, RIGHT[:1], notes=[{"start": 4, "end": 6, "guideline_fault": True}])
    small.lead.work()
    shown = look(small, batch)
    assert (shown["state"], shown["spot_check"]["errors"], shown["spot_check"]["guideline_faults"]) == (
        "accepted",
        0,
        1,
    )
    assert shown["spot_check"]["interval"][1] > 0.2  # eight entities prove little


def test_checked_work_cannot_change_behind_the_verdict(small):
    batch = make(small, 8)
    first = small.a.work(WRONG)[0]
    assert small.a.submit(first, RIGHT, status=409)["code"] == "task_locked"
    check = small.lead.next()
    small.lead.submit(check)
    assert small.lead.submit(check, WRONG, status=409)["code"] == "task_locked"
    org, loc = (label["id"] for label in small.lead.get("labels/")["results"])
    small.lead.call("delete", f"labels/{loc}/?merge_into={org}")
    assert look(small, batch)["spot_check"]["errors"] == 2


def test_cancelling_is_no_way_to_draw_again(small):
    batch = make(small, 8)
    small.a.work(WRONG)
    small.lead.post(f"batches/{batch['id']}/cancel/")
    assert small.lead.post("batches/", {"size": 8})["state"] == "labelling"
    assert [bare(task["entities"]) for task in small.a.work()] == [WRONG] * 8


def test_an_excluded_document_is_counted_and_replaced_in_the_sample(small):
    batch = make(small, 8)
    small.a.work()
    check = small.lead.next()
    small.lead.post(f"/tasks/{check['id']}/question/", {"text": "乱码"})
    small.lead.post(f"questions/{check['id']}/", {"action": "exclude"})
    small.lead.work()
    shown = look(small, batch)
    assert (shown["state"], shown["excluded"], shown["spot_check"]["checked"]) == ("accepted", 1, 4)
    assert len(small.lead.export()) == 7


def test_a_batch_that_fails_with_nothing_left_to_check_waits_for_an_override(small):
    batch = make(small, 8)
    path = f"batches/{batch['id']}/override/"
    assert small.lead.post(path, {"reason": "hurry"}, status=409)["code"] == "not_returned"
    for _round in range(2):
        small.a.work(WRONG), small.lead.work(only="check")
    shown = look(small, batch)
    assert (shown["state"], shown["round"], shown["spot_check"]["errors"]) == ("returned", 2, 8)
    assert "override" in shown["needs"][0]
    assert small.lead.export() == []
    small.lead.post(path, {"reason": " "}, status=400)
    assert "全部已改正" in press(small.lead, f"/batches/{batch['id']}/override/", reason="全部已改正")
    assert look(small, batch)["spot_check"]["errors"] == 8
    assert [record["review"] for record in small.lead.export()] == ["override"] * 8
    assert small.lead.get("quality/")["batches"]["overrides"] == [
        {"number": 1, "reason": "全部已改正", "by": "lead"}
    ]


def test_rework_can_be_confined_while_the_sample_covers_everyone(small):
    configure(small, spot_check_min=12)
    batch = make(small, 20)
    small.a.work(WRONG, limit=9)
    small.a.submit(small.a.next(), WRONG)
    Task.objects.filter(state="open").update(holder=None)
    small.b.work()
    small.lead.work(only="check")
    authors = {each["author"]: each["rate"] for each in look(small, batch)["spot_check"]["authors"]}
    assert authors == {"a": 1, "b": 0}
    small.lead.post(f"batches/{batch['id']}/confine/")
    assert small.b.next() is None
    reworked = len(small.a.work())
    assert (len(small.lead.work()), look(small, batch)["state"]) == (8, "accepted")
    ledger = {row["username"]: row["reworked"]["documents"] for row in small.lead.get("ledger/")["results"]}
    assert (ledger["a"], ledger["b"]) == (reworked, 0)


def test_batches_for_each_person_by_metadata_with_a_due_date(small):
    small.lead.upload([record | {"meta": {"科室": n % 2}} for n, record in enumerate(records(12))])
    request = {"size": 3, "people": ["a", "b"], "where": {"科室": "1"}, "due": "2020-01-01"}
    batch = small.lead.post("batches/", request)
    assert (batch["due"], len(batch["also"])) == ("2020-01-01", 1)
    assert "overdue" in page(small.lead, "")
    assert {task["batch"] for task in small.a.work()} == {batch["id"]}
    small.lead.post(f"batches/{batch['also'][0]['id']}/reassign/", {"away_from": "b", "to": "a"})
    assert (small.b.next(), len(small.a.work())) == (None, 3)
    assert {task.document.meta["科室"] for task in Task.objects.all()} == {1}
    assert small.lead.post("batches/", request, status=409)["code"] == "pool_empty"
    assert small.lead.post("batches/", {"people": ["outsider"]}, status=400)["code"] == "not_a_member"


def test_a_lead_sees_work_mid_batch_but_never_spoils_a_blind_opinion(team):
    batch = make(team, 10)
    team.a.work()
    assert len(team.lead.get(f"batches/{batch['id']}/work/?author=a")["results"]) == 9
    assert team.lead.client.get(f"/batches/{batch['id']}/work/").text.count("位于") == 9


def test_a_batch_that_waits_on_nobody_says_so_and_can_be_freed(small):
    remove(small, "b")
    batch = make(small, 4)
    assert len(small.admin.work()) == 4
    remove(small, "lead")
    assert "need a checker" in project_needs(small.project)[0]
    assert small.admin.get("queue/")["empty"]["code"] == "people_needed"
    small.admin.post(f"batches/{batch['id']}/reassign/", {"to": "admin"}, status=409)
    assert small.admin.post(f"batches/{batch['id']}/reassign/", {"to": "a"})["needs"] == []
    assert len(small.a.work()) == 4
    assert len(small.admin.export()) == 4


def test_a_batch_of_nothing_but_gold_copies_is_cancelled(team):
    batch = make(team, 3)
    team.admin.upload(records(3, entities=RIGHT), use="annotations", split="gold")
    assert (look(team, batch)["state"], team.a.next()) == ("cancelled", None)


def test_feedback_batches_have_their_own_bar(small):
    configure(small, feedback_max_error_rate=0.2)
    batch = make(small, 8)
    small.project.batches.update(kind="feedback")
    small.a.work()
    small.lead.work(RIGHT[:1], limit=1), small.lead.work()
    assert (look(small, batch)["state"], look(small, batch)["spot_check"]["rate"]) == ("accepted", 0.125)


def test_the_odds_are_shown_when_a_batch_is_made(team):
    odds = team.lead.get("batches/odds/?size=200")
    assert [round(each["passes"], 2) for each in odds["chances"]] == [0.89, 0.54, 0.16, 0.04]
    assert "16%" in page(team.lead, "batches/odds/?size=200&kind=regular")


@pytest.mark.parametrize("size", [10, 20])
def test_a_batch_too_small_to_hold_one_error_at_a_good_rate_is_not_called_fine(team, size):
    assert "luck has a say" in page(team.lead, f"batches/odds/?size={size}&kind=regular")


@pytest.mark.parametrize(
    ("slips", "conclusion", "stable"),
    [(0, "passed", True), (2, "passed", False), (3, "align", False), (6, "ambiguous", False)],
)
def test_a_pilot_says_what_to_do_next(team, slips, conclusion, stable):
    batch = make(team, 12, "pilot")
    team.a.work(), team.b.work([RIGHT[0], RIGHT[1] | {"label": "ORG"}], limit=slips), team.b.work()
    (found,) = team.lead.get("pilot/")["rounds"]
    assert (found["conclusion"], found["stable"]) == (conclusion, stable)
    team.lead.work()
    assert "See where people differ" in team.lead.client.get(f"/batches/{batch['id']}/").text


def test_a_waived_pilot_keeps_its_reason(team):
    configure(team, pilot_required=True)
    team.lead.upload([{"text": f"第{n}篇" + "很长的文本。" * 100} for n in range(30)])
    team.a.post("pilot/waive/", {"reason": "x"}, status=403)
    assert team.lead.post("batches/", {"kind": "pilot"})["size"] == 20  # as much text as 200 sentences
    assert "沿用去年的规范" in press(team.lead, "pilot/waive/", reason="沿用去年的规范")
    team.lead.post("batches/", {"size": 2}, status=201)


def test_a_batch_of_long_texts_is_proposed_large_enough_to_be_sampled(team):
    team.lead.upload([{"text": f"第{n}篇" + "很长的文本。" * 200} for n in range(50)])
    assert team.lead.post("batches/", {})["size"] == 40


def test_an_upheld_appeal_restores_a_relation(small):
    small.lead.post("labels/", {"name": "位于", "kind": "relation"})
    make(small, 1)
    link = {"head": 0, "tail": 1, "label": "位于"}
    small.a.submit(small.a.next(), RIGHT, [link])
    small.lead.submit(small.lead.next(), RIGHT, [link | {"head": 1, "tail": 0}])
    (shown,) = small.a.get("corrections/")["results"]
    small.a.post(f"corrections/{shown['id']}/appeal/", {"reason": "方向没错"})
    small.lead.post(f"corrections/{shown['id']}/rule/", {"upheld": True})
    assert small.lead.export("all")[0]["relations"] == [link]


def test_a_pages_small_forms_set_clear_and_refuse(small):
    path = f"/batches/{make(small, 1)['id']}/due/"
    assert "2031-05-06" in press(small.lead, path, due="2031-05-06")
    assert "not valid" in small.lead.client.post(path, {"due": "soon"}, format="multipart").text
    assert "2031-05-06" not in press(small.lead, path, due="")


@pytest.mark.parametrize(
    ("kind", "bar"), [("regular", "min_agreement"), ("feedback", "feedback_min_agreement")]
)
def test_agreement_right_at_the_batchs_own_bar_passes(team, kind, bar):
    configure(team, **{bar: 0.5})
    batch = make(team, 3)
    team.project.batches.update(kind=kind)
    team.a.work(), team.b.work([RIGHT[0], RIGHT[1] | {"label": "ORG"}]), team.lead.work()
    (verdict,) = look(team, batch)["verdicts"]
    assert (verdict["agreement"]["f1"], verdict["failed"]) == (0.5, [])


def test_wrong_relations_alone_return_a_batch(small):
    small.lead.post("labels/", {"name": "位于", "kind": "relation"})
    batch = make(small, 1)
    small.a.submit(small.a.next(), RIGHT, [{"head": 0, "tail": 1, "label": "位于"}])
    small.lead.work()
    assert look(small, batch)["verdicts"][0]["failed"] == ["relations"]


def test_a_return_does_not_reopen_the_first_rounds_work(small):
    make(small, 5)
    first_round = small.a.work(WRONG)
    small.lead.work(only="check")
    assert {small.a.submit(task, [], status=409)["code"] for task in first_round} == {"task_locked"}


def test_an_empty_round_accepts_nothing(small):
    batch = make(small, 5)
    small.a.work(WRONG), small.lead.work(only="check")
    rework = small.a.next()
    small.a.post(f"/tasks/{rework['id']}/question/", {"text": "乱码"})
    small.lead.post(f"questions/{rework['id']}/", {"action": "exclude"})
    assert (look(small, batch)["state"], small.lead.export()) == ("returned", [])
