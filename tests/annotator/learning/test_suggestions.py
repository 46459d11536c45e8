from annotator.corpus.models import Document
from annotator.jobs.models import Job
from annotator.learning import schedule
from annotator.learning.active.suggestions import order_solo_queue
from annotator.learning.models import QuickFit, Scored
from annotator.learning.versions.predictor import Scorer
from annotator.projects.models import Project
from tests.annotator.helpers import page
from tests.cast import records


def status(lab):
    return lab.person.get("learning/")


def test_the_quick_learner_starts_by_itself_and_refits_as_people_work(lab):
    lab.fill(19, 100).tick()
    assert status(lab)["suggestions"] == "rules"
    lab.person.work(lab.truth, limit=6)
    lab.tick()
    first = QuickFit.objects.get()
    assert status(lab)["suggestions"] == "quick"
    tasks = lab.person.work(lab.truth, limit=3)
    lab.tick()
    assert QuickFit.objects.get() == first
    tasks += lab.person.work(lab.truth, limit=9)
    assert {"doubtful", "random"} <= {task["reason"] for task in tasks}
    assert "model" in {entity["source"] for task in tasks for entity in task["entities"]}
    dev = set(Document.objects.filter(split="dev").values_list("pk", flat=True))
    assert not [
        task
        for task in tasks
        if task["document"]["id"] in dev and (task["entities"] or task["reason"] == "doubtful")
    ]
    lab.tick()
    assert QuickFit.objects.get().documents > first.documents


def test_suggestions_come_from_whichever_is_better_on_dev(lab):
    lab.fill(200, 20).serve().tick()
    fit = QuickFit.objects.get()
    assert status(lab)["suggestions"] == ("quick" if fit.f1 > fit.rival_f1 else "model")
    for f1, source in ((0.0, "model"), (1.1, "quick")):
        QuickFit.objects.update(f1=f1)
        assert status(lab)["suggestions"] == source


def test_returned_work_teaches_nothing(team_lab, team):
    team_lab.fill(30, 30)
    team.lead.post("batches/", {"size": 30})
    team.a.work([]), team.b.work([]), team.lead.work(team_lab.truth, only="check")
    team_lab.tick()
    accepted = Document.objects.filter(status="accepted", split="pool")
    assert 0 < QuickFit.objects.get().documents <= accepted.count()
    assert Document.objects.filter(status="submitted", split="pool").count() > 10


def test_with_no_encoder_a_feature_crf_stands_in_beside_the_rules_and_the_page_says_why(
    lab, settings, tmp_path
):
    settings.ENCODER = str(tmp_path)
    lab.fill(40, 5).person.post("rules/", {"label": "地点", "pattern": "。"})
    lab.tick()
    assert "does not hold an encoder" in lab.person.client.get(f"/projects/{lab.project.pk}/models/").text
    assert {entity["source"] for task in lab.person.work([]) for entity in task["entities"]} == {
        "rules",
        "model",
    }


def test_suggest_jobs_leave_a_worker_threads_for_imports_and_projects_take_turns(solo, monkeypatch):
    monkeypatch.setattr(schedule, "suggestions_are_due", lambda project: True)
    for name in "bc":
        solo.post("/projects/", {"name": name})
    looking, open_jobs = schedule.Schedule(), Job.objects.filter(kind="suggest", state="queued")
    first, second, third = Project.objects.order_by("id").values_list("pk", flat=True)
    looking.look()
    assert set(open_jobs.values_list("project", flat=True)) == {first, second}
    open_jobs.filter(project=first).update(state="done")
    schedule.Schedule().look()
    assert set(open_jobs.values_list("project", flat=True)) == {second, third}


def test_with_no_model_every_document_is_still_served(solo):
    solo.upload(records(5))
    assert [(task["document"]["text"], task["reason"]) for task in solo.work()] == [
        (r["text"], "") for r in records(5)
    ]


def test_the_most_doubtful_comes_first_and_nothing_is_left_out_or_repeated(solo):
    solo.upload(records(4))
    solo.call("patch", "", {"settings": {"feedback_random": 0}})
    solo.project.refresh_from_db()
    d1, d2, d3, d4 = Document.objects.order_by("id").values_list("pk", flat=True)
    solo.work(limit=1)
    Document.objects.get(pk=d2).tasks.all().delete()
    Document.objects.filter(pk=d2).update(status="unlabelled")
    for pk, spans in ((d1, 9), (d2, 2), (d3, 7)):
        guesses = [[f"{pk}-{n}", "ORG", 0.5] for n in range(spans)]
        Scored.objects.create(
            document_id=pk, project=solo.project, scorer=1, doubt=spans / 4, guesses=guesses, in_band=[]
        )
    order_solo_queue(solo.project, Scorer(1))
    assert [task["document"]["id"] for task in solo.work()] == [d3, d2, d4]


def test_the_curve_and_the_effort(lab):
    assert lab.finish(lab.person.post("curve/"))["error"]["code"] == "too_little_work"
    result = lab.fill(200, 10).run("curve/")
    assert (len(result["points"]), result["gain"] >= 0) == (4, True)
    assert (
        (result["range"] is None)
        == result["dev_too_small"]
        == ("too small to say" in page(lab.person, "models/outlook/"))
    )
    assert result["points"][-1]["f1"] > result["points"][0]["f1"]
    entities = [len(lab.truth(task)) for task in lab.person.work(lab.truth)]
    (point,) = status(lab)["effort"]
    assert (point["corrections_without"], point["corrections_with"]) == (sum(entities) / 10, None)
