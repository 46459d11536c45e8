import io
import zipfile

import pytest

from annotator.corpus.models import Document
from annotator.jobs import services
from annotator.jobs.models import Job
from annotator.jobs.runner import Crashed, JobRun, run_job
from annotator.learning.models import ModelVersion
from annotator.learning.training import retrain
from annotator.projects.models import Project
from tests.annotator.learning.conftest import EXAMPLES
from tests.cast import RIGHT, Person, records

FAST = {"min_steps": 60, "encoder_rate": 1e-3, "head_rate": 1e-2}
USELESS = {"base": "quick", "head_rate": 1e-9, "min_steps": 1, "epochs": 1}


def serving(lab):
    return [version["number"] for version in lab.person.get("models/")["results"] if version["serving"]]


def test_a_version_serves_only_if_it_is_no_worse_and_can_be_rolled_back(lab, in_process):
    person = lab.fill(150, 0).person
    job = person.post("retrain/", {"recipe": FAST, "seed": 3}, status=202)
    assert person.post("retrain/", status=409)["code"] == "already_training"
    job = lab.finish(job)
    assert 130 < job["result"]["documents"] + job["result"]["dev_documents"] <= 150
    assert job["result"]["promoted"]
    assert job["curve"][-1]["loss"] < job["curve"][0]["loss"]
    version = person.get("models/1/")
    assert (
        version["recipe"]["seed"],
        version["snapshot"] is None,
        version["report"]["rules"]["strict"]["f1"],
    ) == (3, False, 0)

    assert (lab.run("retrain/", {"recipe": USELESS})["promoted"], serving(lab)) == (False, [1])
    assert {error["kind"] for error in person.get("models/2/errors/?kind=missed")["results"]} == {"missed"}
    person.post("models/2/promote/")
    assert serving(lab) == [2]
    assert (person.post("models/roll-back/")["number"], serving(lab)) == (1, [1])
    for page in ("", "1/", "2/?errors=missed", "recipes/", "asking/", "outlook/", "serving/"):
        assert person.client.get(f"/projects/{lab.project.pk}/models/{page}").status_code == 200


def test_a_retrain_goes_on_from_the_serving_version_until_a_text_that_it_read_is_sealed(
    lab, in_process, monkeypatch
):
    monkeypatch.setattr("extraction.models.training.auto_config.ENOUGH_POOL", 5)
    monkeypatch.setattr("extraction.models.training.auto_config.VERY_FEW", 0)
    monkeypatch.setattr("extraction.models.training.collapse.JUDGED_FROM", 2)
    lab.set(near_duplicate=0.99)  # the demo's texts are so alike that each import moves some near to dev
    person, brief = lab.fill(40, 10).person, {"recipe": {"min_steps": 1, "epochs": 1}}
    place = {"start": 0, "end": 2, "label": EXAMPLES[0].entities[0].label}

    def goes_on(added):
        person.upload([{"text": f"合肥{added}", "entities": [place], "split": "pool"}], use="annotations")
        result = lab.run("retrain/", brief)
        person.post(f"models/{result['model']}/promote/")
        assert result["pool_documents"] > 0  # which final acceptance must know
        return "went_on" in person.get(f"models/{result['model']}/")["reasons"]

    assert [goes_on("天亮了。"), goes_on("下雨了。")] == [False, True]
    packed = b"".join(person.client.get(f"/api/v1/projects/{lab.project.pk}/models/2/download/"))
    assert "history.json" not in zipfile.ZipFile(io.BytesIO(packed)).namelist()
    read = lab.project.documents.filter(status="unlabelled", model_use=Document.ModelUse.READ).first()
    person.upload([{"text": read.text + "！", "entities": [place]}], use="annotations", split="gold")
    assert not goes_on("起风了。")


def test_a_cancelled_retrain_leaves_no_model_and_no_files(lab, monkeypatch, settings):
    job = lab.fill().person.post("retrain/")
    monkeypatch.setattr(JobRun, "plot", lambda run, point: lab.person.post(f"/jobs/{job['id']}/cancel/"))
    assert (lab.finish(job)["state"], ModelVersion.objects.count()) == ("cancelled", 0)
    retrain.clear_workrooms()
    assert list((settings.HOME / "training").iterdir()) == []


def test_a_killed_trainer_is_resumed_twice_at_most_while_the_old_model_serves(lab, monkeypatch):
    commands = []

    def killed(name, arguments):
        commands.append(arguments)
        raise Crashed("trainer_died", "killed")

    monkeypatch.setattr(retrain, "events_of", killed)
    job = lab.finish(lab.fill().serve().person.post("retrain/"))
    assert (job["state"], commands) == ("failed", [commands[0]] * services.MAX_ATTEMPTS)
    assert lab.person.post("predict/", {"texts": lab.TEXT})["model"] == 1
    run_job(job["id"])  # its message, delivered once more
    assert len(commands) == services.MAX_ATTEMPTS
    retrain.clear_workrooms()


def test_a_bad_encoder_fails_with_its_cause(lab, settings, tmp_path):
    settings.ENCODER = str(tmp_path)
    assert lab.finish(lab.fill().person.post("retrain/"))["error"]["code"] == "bad_encoder"
    retrain.clear_workrooms()


def test_nothing_accepted_means_no_retrain(solo):
    assert solo.post("retrain/", status=409)["code"] == "nothing_accepted"


def test_retrains_start_by_themselves_with_the_chosen_recipe(lab, in_process):
    lab.set(quick_learner=False, retrain_documents=200)
    lab.fill().person.post("recipes/", {"name": "mine", "options": USELESS, "chosen": True})
    lab.tick()
    assert not Job.objects.filter(kind="retrain").exists()
    lab.set(retrain_days=7)
    lab.tick(), lab.tick()
    assert [version["recipe"]["head_rate"] for version in lab.person.get("models/")["results"]] == [1e-9]


def test_only_a_site_admin_names_an_encoder(team):
    team.admin.post("members/", {"username": "lead", "role": "admin"})
    for path, body in (
        ("retrain/", {"recipe": {"encoder": "x"}}),
        ("recipes/", {"name": "n", "options": {"members": [{"encoder": "x"}]}}),
    ):
        assert team.lead.post(path, body, status=400)["code"] == "encoder_needs_site_admin"


def test_the_trainer_gets_no_gold_or_dev_text_from_here_or_from_a_borrowed_project(
    lab, monkeypatch, settings
):
    gold, person, own = {"text": "青禾位于合肥，鹦鹉螺。", "entities": RIGHT}, lab.fill().person, lab.project
    person.upload([gold], use="annotations", split="gold")
    person.upload([gold], use="text")
    person.project = other = Project.objects.get(pk=person.post("/projects/", {"name": "other"})["id"])
    person.upload([gold | {"split": "pool"}, *records(9, entities=RIGHT, split="pool")], use="annotations")
    person.project, files = own, {}

    def read_files(name, arguments):
        files.update({path.name: path.read_text() for path in (settings.HOME / "training").glob("*/*.jsonl")})
        raise Crashed("trainer_died", "killed")

    monkeypatch.setattr(retrain, "events_of", read_files)
    lab.finish(person.post("retrain/", {"recipe": "best", "joint": other.pk}))
    retrain.clear_workrooms()
    assert [len(files[name].splitlines()) > 0 for name in ("pool.jsonl", "joint.jsonl")] == [True, True]
    assert "鹦鹉螺" not in str(files)
    outsider = Person("admin-here")
    outsider.project = own
    person.post("members/", {"username": "admin-here", "role": "admin"})
    outsider.post("retrain/", {"joint": other.pk}, status=404)


def test_a_downloaded_version_uploads_again_and_waits_to_be_promoted(lab, tmp_path):
    lab.fill().upload()
    response = lab.person.api.get(f"/api/v1/projects/{lab.project.pk}/models/1/download/")
    (tmp_path / "again.zip").write_bytes(b"".join(response.streaming_content))
    lab.upload(tmp_path / "again.zip")
    first, second = lab.person.get("models/")["results"]
    assert (second["scores"], serving(lab)) == (first["scores"], [])


@pytest.mark.parametrize(
    ("members", "code"),
    [
        ({"pytorch_model.bin": "x"}, "unsafe_model"),
        ({"../../model.safetensors": "x"}, "bad_model"),
        ({"quandian.json": "[]"}, "not_a_model"),
    ],
)
def test_a_bad_upload_is_refused(lab, model_zip, tmp_path, members, code):
    with zipfile.ZipFile(model_zip) as good, zipfile.ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist():
            bad.writestr(name, good.read(name))
        for name, content in members.items():
            bad.writestr(name, content)
    assert (lab.fill().upload(tmp_path / "bad.zip")["error"]["code"], ModelVersion.objects.count()) == (
        code,
        0,
    )


def test_methods_are_compared_and_the_winner_adopted(lab):
    rows = lab.fill(150, 0).run("compare/", {"methods": ["features"], "shots": [2, 20], "seeds": 2})["rows"]
    assert [row["shots"] for row in rows] == [2, 20]
    assert rows[0]["f1"] < rows[1]["f1"]
    page = f"/projects/{lab.project.pk}/models/compare/"
    assert "Use as the project" in lab.person.client.get(page).text
    lab.person.client.post(f"{page}adopt/", {"adopt": "features"}, format="multipart")
    lab.run("retrain/")
    assert lab.person.get("models/1/")["recipe"]["method"] == "features"
    assert lab.person.post("predict/", {"texts": lab.TEXT})["results"][0]["entities"]
    assert lab.person.post("retrain/", {"recipe": "template"}, status=400)["code"] == "not_servable"
