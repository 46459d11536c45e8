"""Categories and attributes through the server's models."""

import json
import subprocess
import sys
from itertools import product
from zipfile import ZipFile

import pytest

from annotator.learning.active.pool_scores import guesses_of
from annotator.learning.models import QuickFit
from annotator.learning.schedule import Schedule
from extraction.models.inference.prediction import Prediction
from extraction.selection.doubt import doubt
from extraction.spans import Category, Span
from tests.annotator.helpers import page
from tests.cast import run_queued_jobs

FAST = {"min_steps": 60, "encoder_rate": 1e-3, "head_rate": 2e-2}
LEAVES = {"name": "离开", "choices": ["是", "否"], "default": "否"}


def news(who, verb, where, tail, *, entities=True):
    entity = {"start": 3, "end": 5, "label": "LOC", "attributes": {"离开": "是"} if verb == "去" else {}}
    return {
        "text": f"{who}{verb}{where}{tail}",
        "entities": [entity] * entities,
        "categories": ["人事" if who == "叶澜" else "投资"],
    }


CASES = list(product(("叶澜", "青禾"), "去在", ("合肥", "苏州", "成都"), ("建设研发中心", "宣布", "试验期")))


def label_id(person, name):
    return next(label["id"] for label in person.get("labels/")["results"] if label["name"] == name)


@pytest.fixture
def person(solo):
    solo.call("patch", f"labels/{label_id(solo, 'LOC')}/", {"attributes": [LEAVES]})
    return solo


def add_categories(person):
    for name in ("人事", "投资"):
        person.post("labels/", {"name": name, "kind": "category", "group": "类型"})


def test_a_retrain_learns_both_and_its_download_answers_as_the_server_does(person, tmp_path, in_process):
    add_categories(person)
    person.upload([news(*case) | {"split": "pool"} for case in CASES], use="annotations")
    wrong = news("叶澜", "去", "昆明", "医院好好好好") | {"categories": ["投资"]}
    wrong["entities"][0]["attributes"] = {}
    person.upload([wrong, news("青禾", "在", "昆明", "好医院")], use="annotations", split="dev")
    person.post("recipes/", {"name": "ours", "options": FAST, "chosen": True})
    person.post("retrain/")
    run_queued_jobs()
    version = person.get("models/1/")
    assert (version["recipe_name"], version["device"] > "", version["report"]["categories"]["f1"]) == (
        "ours",
        True,
        0.5,
    )
    assert version["report"]["attributes"]["离开"]["accuracy"] == 0.5
    errors = person.get("models/1/errors/")["results"]
    assert [error["kind"] for error in errors] == ["attribute", "category"]
    shown = page(person, "models/1/")
    assert all(
        words in shown
        for words in ("5 in 10 of the categories", f"annotate/?document={errors[0]['document']}")
    )

    person.call("patch", f"labels/{label_id(person, '人事')}/", {"name": "任免"})
    (served,) = person.post("predict/", {"texts": "叶澜去苏州宣布"})["results"]
    (entity,) = served["entities"]
    assert (served["categories"], entity["attributes"]) == (["任免"], {"离开": "是"})
    download = person.api.get(f"/api/v1/projects/{person.project.pk}/models/1/download/?format=onnx")
    (tmp_path / "zip").write_bytes(download.getvalue())
    ZipFile(tmp_path / "zip").extractall(tmp_path)
    line = json.dumps({"text": "叶澜去苏州宣布"}).encode()
    own = json.loads(subprocess.check_output([sys.executable, tmp_path / "predict.py", "-"], input=line))
    assert own["category_confidence"] == pytest.approx(served["category_confidence"], abs=1e-4)
    assert own["entities"][0]["attribute_confidence"] == pytest.approx(
        entity["attribute_confidence"], abs=1e-4
    )

    person.call("patch", f"labels/{label_id(person, 'LOC')}/", {"attributes": [], "confirm": True})
    assert (
        "attributes" not in person.post("predict/", {"texts": "叶澜去苏州宣布"})["results"][0]["entities"][0]
    )


@pytest.mark.parametrize("entities", [True, False])
def test_the_quick_learner_suggests_them_and_backfills_a_new_category(person, entities):
    person.call("patch", "", {"settings": {"dev_size": 0}})
    old = [{"text": f"{who}在昆明医院", "entities": []} for who in ("叶澜", "青禾")]
    person.upload(old, use="annotations", trust_anyway=True)
    add_categories(person)
    person.upload([news(*case, entities=entities) for case in CASES], use="annotations")
    person.upload([{"text": "叶澜去合肥试验"}], use="text")
    Schedule().look()
    run_queued_jobs()
    assert QuickFit.objects.get().error is None
    task = person.next()
    assert (task["categories"], task["category_confidence"]["人事"] > 0.5) == (["人事"], True)
    assert [(e["attributes"], list(e["attribute_confidence"])) for e in task["entities"]] == [
        ({"离开": "是"}, ["离开"])
    ] * entities
    person.post(f"/tasks/{task['id']}/submit/", {"entities": [], "relations": [], "categories": ["人事"]})
    person.post("backfill/")
    run_queued_jobs()
    for expected in ("人事", "投资"):
        task = person.next()
        assert (task["purpose"], task["categories"]) == ("backfill", [expected])
        person.post(
            f"/tasks/{task['id']}/submit/", {"entities": [], "relations": [], "categories": [expected]}
        )
    assert [(r["categories"], r.get("unknown_labels")) for r in person.export()[:2]] == [
        (["人事"], None),
        (["投资"], None),
    ]


@pytest.mark.parametrize(("confidence", "doubtful"), [(0.95, False), (0.6, True), (0.2, True)])
def test_an_unsure_category_or_attribute_is_in_the_band(confidence, doubtful):
    category = [Category("人事", confidence)]
    entity = [Span(0, 1, "LOC", 1.0, "", {"离开": "是"}, {"离开": confidence})]
    for found in (Prediction([], [], [], category, category), Prediction(entity, [])):
        assert bool(doubt(guesses_of("好", found))) == doubtful
