import pytest

from annotator.accounts.services import new_token
from annotator.corpus.models import Document
from annotator.learning.models import LiveText
from annotator.learning.serving.monitors import read_monitors
from annotator.learning.versions import predictor
from annotator.projects.models import AuditEntry
from annotator.site.handlers import import_live_texts
from extraction.demo import demo_examples
from extraction.models.decoding.extractor import Extractor
from tests.cast import run_queued_jobs

LIVE = [example.text for example in demo_examples()[100:300]]


@pytest.fixture
def person(lab):
    return lab.fill(100, 0).serve().person


def entities(person, texts, **options):
    return [result["entities"] for result in person.post("predict/", {"texts": texts} | options)["results"]]


def test_without_a_model_the_rules_answer(solo):
    solo.post("rules/", {"kind": "dictionary", "label": "LOC", "terms": ["合肥"]})
    served = solo.post("predict/", {"texts": ["在合肥", ""]})
    assert (served["model"], [len(result["entities"]) for result in served["results"]]) == (None, [1, 0])


@pytest.mark.parametrize("texts", [None, 3, [3], ["a\x00"], ["a" * 1_000_001]])
def test_bad_texts_are_refused(solo, texts):
    assert solo.post("predict/", {"texts": texts}, status=400)["message"]


def test_results_are_cached_and_follow_a_rename(lab, person, monkeypatch):
    read, predict = [], Extractor.predict
    monkeypatch.setattr(
        Extractor, "predict", lambda self, texts: read.append(len(texts)) or predict(self, texts)
    )
    predictor._load.cache_clear()
    monkeypatch.setattr(predictor, "gpu_name", lambda: "NVIDIA A10")
    monkeypatch.delattr(
        "extraction.models.methods.tagger_class"
    )  # even beside a GPU, it answers without torch
    (first,) = entities(person, lab.TEXT)
    assert (entities(person, [lab.TEXT, "好", "好"])[0], read) == (first, [1, 1])
    (label,) = [each for each in person.get("labels/")["results"] if each["name"] == first[0]["label"]]
    person.call("patch", f"labels/{label['id']}/", {"name": "改名"})
    assert entities(person, lab.TEXT)[0][0]["label"] == "改名"


def test_a_precision_to_hold_raises_that_labels_threshold(person):
    def confidences(name):
        return [
            e["confidence"]
            for found in entities(person, LIVE, store=False)
            for e in found
            if e["label"] == name
        ]

    (label,) = [each for each in person.get("labels/")["results"] if each["name"] == "机构"]
    before, others = confidences("机构"), confidences("地点")
    aim = person.call("put", f"labels/{label['id']}/aim/", {"precision": 0.99})
    assert (aim["promised"], confidences("地点")) == (False, others)
    assert confidences("机构") == [chance for chance in before if chance >= aim["threshold"]] != before


def test_doubtful_texts_flow_back_up_to_the_cap_unless_told_not_to(lab, person):
    lab.set(live_random_share=0, live_cap=5, live_feedback=False)
    entities(person, LIVE)
    lab.set(live_feedback=True)
    entities(person, LIVE, store=False)
    person.call("patch", "", {"archived": True}), entities(person, LIVE[:20])
    person.call("patch", "", {"archived": False})
    assert LiveText.objects.count() == 0
    entities(person, LIVE), entities(person, LIVE[::-1])
    import_live_texts(), run_queued_jobs(), import_live_texts()
    arrived = Document.objects.filter(status="unlabelled").values_list("origin__name", "model_use")
    assert list(arrived) == [("predict-doubtful.jsonl", "read")] * 5
    assert set(LiveText.objects.values_list("text", flat=True)) == {""}


def test_a_read_only_token_predicts_and_stores_nothing(lab, person):
    lab.set(live_random_share=1, live_feedback=True)
    person.api.credentials(HTTP_AUTHORIZATION=f"Bearer {new_token(user=person.user, read_only=True)}")
    assert entities(person, lab.TEXT) == entities(person, lab.TEXT, store=False) != [[]]
    for option in ("store", "llm"):
        person.post("predict/", {"texts": lab.TEXT, option: True}, status=403)
    assert not LiveText.objects.exists()


def test_the_monitors_stay_quiet_and_then_raise_one_alert(lab, person):
    entities(person, LIVE, store=False)
    read_monitors()
    assert (len(person.get("learning/")["readings"]), person.get("learning/")["alerts"]) == (1, [])
    for _window in range(2):
        entities(person, [f"Routine chest scan number {n} shows no nodule." for n in range(200)], store=False)
        read_monitors()
    assert AuditEntry.objects.filter(action="alert.raised", details__monitor="text").count() == 1
    assert "Live texts differ" in person.client.get(f"/projects/{lab.project.pk}/").text
