import pytest

from annotator.corpus.models import Document
from annotator.exchange.demo import open_demo
from annotator.jobs.models import Job
from annotator.jobs.running import Run
from annotator.learning.models import ModelVersion
from annotator.prelabels.models import Suggestion
from tests.cast import run_queued_jobs

TEXT = "青禾科技宣布将在合肥建设新的研发中心，预计投资3.5亿元。"


@pytest.fixture
def demo(solo, settings, tiny_encoder):
    settings.ENCODER = str(tiny_encoder)
    solo.project = open_demo(solo.user)
    return solo


def test_a_retrain_serves_and_feeds_back(demo):
    demo.call("patch", "", {"settings": {"feedback_doubtful": 5, "feedback_random": 10}})
    job = demo.post("retrain/", status=202)
    assert demo.post("retrain/", status=409)["code"] == "already_training"
    run_queued_jobs()
    job = demo.get(f"/jobs/{job['id']}/")
    assert (job["state"], job["result"]["documents"] + job["result"]["dev_documents"]) == ("done", 150)
    assert job["curve"][-1]["loss"] < job["curve"][0]["loss"]
    assert "Serving" in demo.client.get(f"/projects/{demo.project.pk}/models/").text

    (label,) = [each for each in demo.get("labels/")["results"] if each["name"] == "地点"]
    demo.call("patch", f"labels/{label['id']}/", {"name": "城市"})
    served = demo.post("predict/", {"texts": [TEXT, ""]})
    assert (served["model"], served["results"][1]["entities"]) == (1, [])
    assert "城市" in {entity["label"] for entity in served["results"][0]["entities"]}

    (batch,) = demo.get("batches/")["results"]
    tasks = demo.work(lambda task: task["entities"], limit=15)
    assert (batch["kind"], [task["reason"] for task in tasks]) == (
        "feedback",
        ["doubtful"] * 5 + ["random"] * 10,
    )
    picked = [task["document"]["id"] for task in tasks[:5]]
    doubts = [Suggestion.objects.get(document=pk).doubt for pk in picked]
    passed_over = Suggestion.objects.filter(document__status="unlabelled").latest("doubt")
    assert doubts == sorted(doubts, reverse=True)
    assert doubts[-1] >= passed_over.doubt
    assert not Document.objects.filter(pk__in=picked, split="dev").exists()
    assert demo.get(f"batches/{batch['id']}/")["state"] == "accepted"


def test_a_cancelled_retrain_leaves_no_model(demo, monkeypatch):
    job = demo.post("retrain/")
    monkeypatch.setattr(Run, "plot", lambda run, point: demo.post(f"/jobs/{job['id']}/cancel/"))
    run_queued_jobs()
    assert (Job.objects.get(pk=job["id"]).state, ModelVersion.objects.count()) == ("cancelled", 0)


def test_a_bad_encoder_fails_with_its_cause(demo, settings, tmp_path):
    settings.ENCODER = str(tmp_path)
    job = demo.post("retrain/")
    run_queued_jobs()
    assert demo.get(f"/jobs/{job['id']}/")["error"]["code"] == "bad_encoder"


def test_without_a_model_the_rules_predict(demo):
    served = demo.post("predict/", {"texts": [TEXT]})
    assert served["model"] is None
    assert [TEXT[e["start"] : e["end"]] for e in served["results"][0]["entities"]] == [
        "青禾科技",
        "合肥",
        "3.5亿元",
    ]


def test_nothing_accepted_means_no_retrain(solo):
    assert solo.post("retrain/", status=409)["code"] == "nothing_accepted"
