"""Which version serves, what the page says of them, and the feedback that follows."""

import pytest

from annotator.corpus.models import Document
from annotator.corpus.splits.assign import keep_for_dev, mark_read
from annotator.jobs.models import Job
from annotator.learning.schedule import Schedule
from annotator.learning.versions.promotion import with_comparable_f1
from annotator.workflow.models import Batch
from tests.annotator.helpers import page, remove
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


@pytest.mark.parametrize(("stored", "kept"), [(1000, "all"), (30, 30)])
def test_saving_a_recipes_page_unchanged_keeps_its_frozen_layers(solo, stored, kept):
    solo.post("recipes/", {"name": "ours", "options": {}})
    solo.project.recipes.update(options={"frozen_layers": stored})
    url = f"/projects/{solo.project.pk}/models/recipes/?name=ours"
    form = solo.client.get(url).context["form"]
    sent = {
        field.name: field.value()
        for field in form
        if field.value() not in (None, False) or field.value() == 0
    }
    assert f'<option value="{kept}" selected>' in str(form["frozen_layers"])
    assert solo.client.post(url, sent).status_code == 302
    assert solo.project.recipes.get().options["frozen_layers"] == kept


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
