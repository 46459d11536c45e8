"""Who may give a blind opinion or a check, and who may see an answer meanwhile."""

import pytest

from annotator.projects.access import member_for
from annotator.workflow.models import Exposure, Task
from annotator.workflow.tasks.queue import next_task
from tests.annotator.helpers import configure, look, make, page, remove
from tests.cast import RIGHT, WRONG, run_queued_jobs


def test_after_a_cancel_the_first_author_gives_no_second_opinion_and_the_ledger_pays_once(team):
    first = make(team, 30, people=["a"])
    team.a.work(), team.b.work()
    team.lead.post(f"batches/{first['id']}/cancel/")
    second = team.lead.post("batches/", {"size": 30, "people": ["b"]})
    assert len(team.b.work()) == 30
    assert team.a.next() is None
    team.lead.work()
    assert look(team, second)["state"] == "accepted"
    paid = {row["username"]: row["accepted"]["documents"] for row in team.lead.get("ledger/")["results"]}
    assert paid == {"a": 0, "b": 30, "lead": 0}


def test_whoever_skipped_a_task_gives_no_blind_opinion_on_it(team):
    make(team, 1)
    assert team.a.post(f"/tasks/{team.a.next()['id']}/skip/")["next"] is None
    team.b.work()
    assert team.a.next() is None
    assert team.lead.next()["blind"]


def test_a_second_opinion_that_nobody_is_blind_for_gives_way_to_a_check(team):
    remove(team, "b")
    team.admin.post("members/", {"username": "outsider", "role": "checker"})
    batch = make(team, 1)
    team.a.work()
    Exposure.objects.bulk_create(
        Exposure(document=team.project.documents.get(), user=each.user) for each in (team.lead, team.outsider)
    )
    assert [task["purpose"] for task in team.lead.work()] == ["check"]
    assert look(team, batch)["state"] == "accepted"


def test_a_lead_who_holds_a_blind_task_cannot_read_the_other_answer(team):
    make(team, 1, "pilot")
    team.a.work()
    pk = team.lead.next()["document"]["id"]
    detail = team.lead.get(f"documents/{pk}/")
    for record in (detail, *team.lead.get("documents/")["results"], *team.lead.export("all")):
        assert (record["entities"], record["withheld"]) == ([], True)
        assert "annotations" not in record
    assert detail["history"] == team.lead.get("documents/?label=ORG")["results"] == []
    for path in ("documents/", f"documents/{pk}/"):
        assert "<mark>" not in page(team.lead, path)
        assert "hidden from you" in page(team.lead, path)


def test_nor_can_they_download_a_colleagues_export_of_everything(team):
    make(team, 1, "pilot", people=["a", "lead"])
    team.a.work()
    job = team.admin.post("exports/", {"scope": "all"})
    run_queued_jobs()
    assert team.lead.get(f"exports/{job['id']}/", status=409)["code"] == "answers_withheld"
    assert "ORG" in team.admin.get(f"exports/{job['id']}/")


def test_a_lead_who_has_looked_cannot_be_given_the_blind_opinion(team):
    batch = make(team, 1, "pilot", people=["a", "b"])
    team.a.work()
    assert team.lead.get("documents/")["results"][0]["entities"]
    team.lead.post(f"batches/{batch['id']}/reassign/", {"away_from": "b", "to": "lead"}, status=409)


def test_a_skip_does_not_open_an_experts_gold_task_to_a_lead(team):
    make(team, 1, "gold", people=["a", "b"])
    task = team.a.next()
    team.a.post(f"/tasks/{task['id']}/skip/")
    assert (
        team.lead.post(f"questions/{task['id']}/", {"action": "label"}, status=409)["code"] == "experts_only"
    )
    team.lead.post(f"questions/{task['id']}/", {"action": "answer"})
    assert team.lead.next() is None
    assert team.a.next()["id"] == task["id"]


def test_a_demoted_checker_loses_the_check_and_keeps_the_draft(team):
    configure(team, second_opinion_share=0)
    team.admin.post("members/", {"username": "b", "role": "checker"})
    make(team, 1)
    team.a.work()
    check = team.b.next()
    team.admin.post("members/", {"username": "b", "role": "annotator"})
    assert team.b.submit(check, status=409)["code"] == "task_taken"
    assert team.b.post(f"/tasks/{check['id']}/skip/") == {"next": None}
    assert team.lead.next()["id"] == check["id"]


def test_a_member_who_is_removed_during_a_request_gets_no_lease(team):
    make(team, 2)
    member = member_for(team.a.user, team.project.pk, "label")
    remove(team, "a")
    assert next_task(member) is None


@pytest.fixture
def hard_cases(team):
    configure(team, dev_size=0, known_answer_share=0)
    make(team, 6, "pilot", pool=12, people=["a", "b"])
    team.a.work(), team.b.work(WRONG)
    for task in team.lead.work()[:3]:
        team.lead.post("hard-cases/", {"document": task["document"]["id"]})
    team.admin.post("members/", {"username": "outsider"})
    team.lead.post("batches/", {"size": 6})


def test_a_newcomer_reads_a_hard_case_only_after_answering_it(team, hard_cases):
    assert team.outsider.get("guideline/")["hard_cases"] == []
    team.outsider.work(limit=1)
    assert len(team.outsider.get("guideline/")["hard_cases"]) == 1
    assert len(team.a.get("guideline/")["hard_cases"]) == 3


def test_a_known_answer_looks_like_the_work_around_it(team, hard_cases, monkeypatch):
    real = team.outsider.work(limit=4)[-1]
    team.outsider.post(f"/tasks/{team.outsider.next()['id']}/skip/")
    configure(team, known_answer_share=0.5)
    monkeypatch.setattr("random.random", lambda: 0)
    known = team.outsider.submit(team.outsider.next())["next"]
    assert Task.objects.get(pk=known["id"]).purpose == "known"
    own = dict.fromkeys(["id", "document", "stamp"])
    assert known | own == real | own


@pytest.mark.parametrize(("size", "answer", "conclusion"), [(2, RIGHT, "too_small"), (6, [], "empty")])
def test_a_pilot_that_shows_nothing_opens_nothing(team, size, answer, conclusion):
    configure(team, pilot_required=True)
    batch = make(team, size, "pilot", pool=10)
    team.a.work(answer), team.b.work(answer)
    (shown,) = team.lead.get("pilot/")["rounds"]
    assert (shown["conclusion"], shown["stable"]) == (conclusion, False)
    assert "ambiguous" not in team.lead.client.get(f"/batches/{batch['id']}/").text
    assert team.lead.post("batches/", {"size": 2}, status=409)["code"] == "pilot_required"


def test_unseen_gold_returns_to_the_pool_with_its_near_duplicates(team):
    story = "".join(chr(0x4E00 + 37 * n) for n in range(30))
    team.lead.upload([{"text": story}, {"text": f"据悉，{story}"}])
    batch = team.admin.post("batches/", {"kind": "gold", "size": 1})
    assert team.lead.export("all") == []
    team.admin.post(f"batches/{batch['id']}/cancel/")
    assert [record["split"] for record in team.lead.export("all")] == ["pool", "pool"]


def test_gold_that_someone_has_seen_stays_gold(team):
    batch = make(team, 3, "gold")
    team.a.next()
    team.admin.post(f"batches/{batch['id']}/cancel/")
    assert team.lead.get("gold/")["documents"] == 1
