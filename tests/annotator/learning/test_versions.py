"""Which version serves, what the page says of them, and the feedback that follows."""

import pytest

from annotator.corpus.models import Document
from annotator.corpus.splits.assign import keep_for_dev, mark_read
from annotator.jobs.models import Job
from annotator.learning.schedule import Schedule
from annotator.learning.versions.promotion import with_comparable_f1
from annotator.web.files import local_path
from annotator.workflow.models import Batch
from tests.annotator.helpers import page, press, remove
from tests.cast import RIGHT, records


def test_each_roll_back_goes_further_back_and_cancels_the_bad_versions_feedback(lab):
    lab.set(quick_learner=False, feedback_doubtful=2, feedback_random=2)
    person = lab.fill(20, 20).person
    for _version in range(3):
        lab.serve()
        (batch,) = Batch.objects.filter(state__in=Batch.OPEN)
        if len(person.get("models/")["results"]) < 3:
            person.post(f"batches/{batch.pk}/cancel/")
    assert person.post("models/roll-back/", {"to": 2})["number"] == 2
    assert person.post("models/roll-back/", {"to": 2}, status=409)["code"] == "already_rolled_back"
    assert person.get(f"batches/{batch.pk}/")["state"] == "cancelled"
    assert person.post("models/roll-back/")["number"] == 1
    assert person.post("models/roll-back/", status=409)["code"] == "no_previous_version"


def test_the_table_compares_only_scores_on_one_dev_set(lab):
    lab.set(quick_learner=False, feedback_doubtful=0, feedback_random=0)
    lab.fill(30, 0).upload(), lab.serve()
    result = lab.fill(100, 0).upload()["result"]
    assert [f1 for _version, f1 in with_comparable_f1(lab.project)] == [
        result["f1"],
        result["rival_f1"],
        None,
    ]


def test_a_dev_set_with_no_entity_gives_no_score_and_a_warning(lab):
    lab.set(dev_size=0, quick_learner=False)
    lab.fill(30, 0).person.upload(
        [{"text": lab.TEXT, "entities": []}], use="annotations", split="dev", trust_anyway=True
    )
    result = lab.run("retrain/", {"recipe": "features"})
    assert (result["f1"], result["promoted"]) == (None, True)
    assert "promoted untested" in page(lab.person, "models/")


def test_feedback_waits_for_a_pilot_and_for_a_team_that_can_finish_it(team_lab, team):
    team_lab.set(pilot_required=True, quick_learner=False)
    team_lab.fill(20, 20).serve()
    assert Job.objects.get(kind="feedback").result["refused"]["code"] == "pilot_required"
    for name in ("a", "b", "lead"):
        remove(team, name)
    assert team.admin.post("feedback/", status=409)["code"] == "too_few_people"
    assert not Batch.objects.exists()


def test_renewing_dev_takes_no_group_that_a_model_has_read_and_counts_what_moved(solo):
    solo.call("patch", "", {"settings": {"group_key": "patient"}})
    rows = [
        row | {"meta": {"patient": n // 3}} for n, row in enumerate(records(6, entities=RIGHT, split="pool"))
    ]
    solo.upload(rows, use="annotations")
    documents = solo.project.documents
    keep_for_dev(documents.filter(key__in=["n-0", "n-3"]).values_list("pk", flat=True))
    mark_read(documents.filter(key="n-1"))
    assert solo.post("renew-dev/") == {"added": 3}
    assert sorted(documents.filter(split="dev").values_list("key", flat=True)) == ["n-3", "n-4", "n-5"]


def test_an_unservable_recipe_fails_in_the_open_and_holds_up_no_other_project(solo, team):
    for person, recipe in ((solo, "generate"), (team.admin, "features")):
        person.call("patch", "", {"settings": {"retrain_documents": 1}})
        person.upload(records(3, entities=RIGHT, split="pool"), use="annotations")
        person.post("recipes/", {"name": "ours", "options": {"base": recipe}, "chosen": True})
    Schedule().look()
    assert solo.project.jobs.get(kind="retrain").error["code"] == "not_servable"
    assert team.project.jobs.get(kind="retrain").state == "queued"


def test_reading_the_recipes_starts_no_search(solo):
    solo.upload(records(3))
    Document.objects.filter(key="n-0").update(split="gold")
    solo.get("recipes/")
    assert solo.project.imports.get().screened_for == ""


def test_a_recipe_is_replaced_only_by_editing_it_or_by_asking(solo):
    mine = {"name": "ours", "options": {"epochs": 2}}
    solo.post("recipes/", mine), solo.post("recipes/", mine)
    assert solo.post("recipes/", mine | {"options": {}}, status=409)["code"] == "recipe_exists"
    solo.post("recipes/", mine | {"options": {"frozen_layers": 3}, "replace": True})
    assert "already a recipe" in press(solo, "models/recipes/", name="ours", options='"quick"')
    assert "cannot be used" in press(solo, "models/recipes/", name="new", options='{"epochs": 0}')
    assert solo.project.recipes.get().options == {"frozen_layers": 3}
    solo.project.recipes.update(options={"frozen_layers": 1000})  # as 0.1.0 stored "all"
    url = f"/projects/{solo.project.pk}/models/recipes/?name=ours"
    press(solo, url, name="ours", options=solo.client.get(url).context["form"]["options"].value())
    assert solo.project.recipes.get().options == {"frozen_layers": "all"}


def test_a_version_that_does_not_serve_is_deleted_with_its_files_and_its_number(
    lab, django_capture_on_commit_callbacks
):
    lab.set(quick_learner=False, feedback_doubtful=0, feedback_random=0)
    lab.fill(10, 0).serve().upload()
    folder = local_path(lab.project.model_versions.get(number=2).folder)
    assert lab.person.call("delete", "models/1/", status=409)["code"] == "model_serves"
    with django_capture_on_commit_callbacks(execute=True):
        press(lab.person, "models/2/delete/")
    assert (folder.exists(), lab.upload()["result"]["model"]) == (False, 3)


@pytest.mark.parametrize(
    ("path", "sent", "label"),
    [
        ("models/start/questions/", {"size": ""}, "Number of questions"),
        ("models/upload/", {}, "File"),
    ],
)
def test_a_small_forms_error_names_the_field_as_the_page_does(solo, path, sent, label):
    answer = solo.client.post(f"/projects/{solo.project.pk}/{path}", sent, follow=True)
    assert f"“{label}” is missing or not valid" in answer.text
    assert not solo.project.jobs.exists()
