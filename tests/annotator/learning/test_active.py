from datetime import timedelta

import pytest
from django.utils import timezone

from annotator.corpus.models import Document
from annotator.corpus.splits.model_input import take_snapshot
from annotator.jobs.models import Job, Worker
from annotator.learning.active import pool_scores
from annotator.learning.models import Scored
from annotator.learning.training.span_answers import span_answers
from annotator.web.files import local_path
from tests.cast import RIGHT, bare, records


def test_feedback_sends_doubtful_and_random_documents_and_scores_the_model_on_the_random(lab):
    lab.set(feedback_doubtful=10, feedback_random=20, quick_learner=False)
    person = lab.fill().serve().person
    assert person.post("feedback/", status=409)["code"] == "feedback_open"
    tasks = person.work(lab.truth, limit=30)
    assert [task["reason"].replace("rare", "doubtful") for task in tasks] == ["doubtful"] * 10 + [
        "random"
    ] * 20
    picked = [task["document"]["id"] for task in tasks[:10]]
    assert (
        Scored.objects.get(document=picked[0]).doubt
        >= Scored.objects.filter(document__status="unlabelled").latest("doubt").doubt
    )
    assert not Document.objects.filter(pk__in=picked, split="dev").exists()
    (live,) = person.get("learning/")["live"]
    assert (live["documents"], live["expected"]) == (20, sum(len(lab.truth(task)) for task in tasks[10:]))

    lab.set(dev_size=25)
    person.post("renew-dev/")
    dev = set(Document.objects.filter(split="dev").values_list("pk", flat=True))
    assert (len(dev), dev >= {task["document"]["id"] for task in tasks[10:]}) == (25, True)

    lab.tick()
    assert len(person.get("batches/")["results"]) == 1
    Job.objects.update(created=timezone.now() - timedelta(days=8))
    lab.tick()
    assert [batch["kind"] for batch in person.get("batches/")["results"]] == ["feedback"] * 2


def test_a_bounded_slice_is_scored_in_a_shard_for_each_worker(lab, monkeypatch):
    monkeypatch.setattr(pool_scores, "SMALLEST_SHARD", 10)
    Worker.objects.bulk_create(Worker(name=name, queue="default", seen=timezone.now()) for name in "abc")
    lab.set(feedback_scored=60, feedback_random=0)
    lab.fill().serve()
    assert ([job.result["scored"] for job in Job.objects.filter(kind="shard")], Scored.objects.count()) == (
        [20, 20],
        60,
    )


def yes(task):
    return task["entities"]


@pytest.fixture
def asked(team_lab, team):
    team_lab.set(feedback_doubtful=0, feedback_random=0, spot_check_min=4)
    assert team_lab.fill().serve().run("span-questions/", {"size": 10})["questions"] == 10
    tasks = team.a.work(yes)
    assert {(task["purpose"], len(task["entities"])) for task in tasks} == {("verify", 1)}
    assert (team.a.next(), team.b.next(), span_answers(team_lab.project)) == (None, None, [])
    return tasks


def test_answers_are_spot_checked_and_become_partial_labels_only(team_lab, team, asked):
    assert len(team.lead.work(yes)) == 4
    answers = span_answers(team_lab.project)
    assert (
        sum(len(answer.settled) for answer in answers)
        == sum(len(answer.entities) for answer in answers)
        == 10
    )
    assert not any(answer.labelled for answer in answers)
    assert set(
        Document.objects.filter(pk__in=[t["document"]["id"] for t in asked]).values_list("status", flat=True)
    ) == {"unlabelled"}
    assert len(team.lead.export()) == 100


def test_wrong_answers_are_returned_and_the_checkers_stand(team_lab, team, asked):
    team.lead.work([])
    assert (span_answers(team_lab.project), team.b.next()) == ([], None)
    assert len(team.a.work([])) == 6
    team.lead.work([])
    (questions,) = team.lead.get("span-questions/")["results"]
    assert (questions["state"], [verdict["errors"] for verdict in questions["verdicts"]]) == (
        "accepted",
        [4, 0],
    )
    assert [answer.entities for answer in span_answers(team_lab.project) if answer.entities] == []


def test_backfill_asks_about_candidates_and_leaves_the_rest_unknown(solo, model_zip):
    solo.call("patch", "", {"settings": {"quick_learner": False}})
    solo.upload(records(3, entities=RIGHT, split="pool"), use="annotations")
    solo.post("labels/", {"name": "NUM"})
    solo.post("rules/", {"label": "NUM", "pattern": "[01]"})
    job = solo.post("backfill/", status=202)
    solo.upload("不相干", "other.txt")  # which runs the queued jobs
    assert solo.get(f"/jobs/{job['id']}/")["result"] == {
        "scanned": 3,
        "tasks": 2,
        "batch": solo.project.batches.get().pk,
    }
    tasks = solo.work(yes, only="backfill")
    assert [bare(task["entities"]) for task in tasks] == [
        [*RIGHT, {"start": 8, "end": 9, "label": "NUM"}]
    ] * 2
    assert [(len(r["entities"]), r.get("unknown_labels")) for r in solo.export()] == [
        (3, None),
        (3, None),
        (2, ["NUM"]),
    ]
    solo.project.refresh_from_db()
    assert local_path(take_snapshot(solo.project).file).read_text().count("unknown_labels") == 1
