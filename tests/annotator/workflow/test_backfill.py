import pytest

from tests.annotator.helpers import configure, look
from tests.cast import RIGHT, WRONG, bare, records, run_queued_jobs

NUM = {"start": 8, "end": 9, "label": "NUM"}


@pytest.fixture
def backfill(team):
    """Six accepted documents, a new label, and the batch that fills it in."""
    configure(team, spot_check_min=2, quick_learner=False)
    team.lead.upload(records(6, entities=RIGHT, split="pool"), use="annotations")
    team.lead.post("labels/", {"name": "NUM"})
    team.lead.post("backfill/", {"every": True})
    run_queued_jobs()
    return team.lead.get("batches/")["results"][0]


def exported(team):
    return [bare(record["entities"]) for record in team.lead.export()]


def test_it_cannot_remove_accepted_entities(team, backfill):
    assert team.a.work([])[0]["editable_labels"] == ["NUM"]
    team.lead.work([])
    assert look(team, backfill)["state"] == "accepted"
    assert exported(team) == [RIGHT] * 6
    assert not any("unknown_labels" in record for record in team.lead.export())


def test_it_counts_only_once_its_batch_has_passed(team, backfill):
    team.a.work([NUM])
    assert exported(team) == [RIGHT] * 6
    assert [task["purpose"] for task in team.lead.work([*RIGHT, NUM])] == ["check"] * 2
    assert exported(team) == [[*RIGHT, NUM]] * 6


def test_its_check_judges_only_the_new_label_and_a_failure_returns_it(team, backfill):
    team.a.work([NUM | {"end": 10}])
    team.lead.work([*RIGHT, NUM])
    check = look(team, backfill)["spot_check"]
    assert (check["entities"], check["errors"]) == (2, 2)
    assert exported(team) == [RIGHT] * 6
    assert [bare(task["entities"])[-1]["end"] for task in team.a.work([NUM])] == [10] * 4
    team.lead.work([*RIGHT, NUM])
    assert exported(team) == [[*RIGHT, NUM]] * 6


def test_a_fix_that_is_made_meanwhile_is_kept(team, backfill):
    team.a.work([*RIGHT, NUM])
    places = [{"document": document.pk, "start": 0} for document in team.project.documents.all()]
    team.lead.post("quality/fixes/", {"wording": "青禾", "label": "LOC", "places": places})
    team.lead.work([NUM])
    assert exported(team) == [[WRONG[0], RIGHT[1], NUM]] * 6


def test_a_cancelled_one_changes_nothing(team, backfill):
    team.a.work([NUM])
    team.lead.post(f"batches/{backfill['id']}/cancel/")
    assert [record["unknown_labels"] for record in team.lead.export()] == [["NUM"]] * 6


def test_so_is_a_fix_to_the_new_label(team, backfill):
    team.a.work(RIGHT)
    places = [{"document": document.pk, "start": 0} for document in team.project.documents.all()]
    team.lead.post("quality/fixes/", {"wording": "青禾", "label": "NUM", "places": places})
    team.lead.work(lambda task: task["entities"])
    assert exported(team) == [[RIGHT[0] | {"label": "NUM"}, RIGHT[1]]] * 6


def test_it_cannot_put_its_label_in_place_of_another(team, backfill):
    assert team.a.submit(team.a.next(), [RIGHT[0] | {"label": "NUM"}], status=400)["code"] == "not_editable"


def test_labels_are_not_merged_under_it(team, backfill):
    new, old = (team.project.labels.get(name=name).pk for name in ("NUM", "LOC"))
    assert (
        team.lead.call("delete", f"labels/{new}/", {"merge_into": old}, status=409)["code"] == "backfill_open"
    )


def test_an_answer_whose_second_try_was_excluded_is_not_used(team, backfill):
    team.a.work([NUM | {"end": 10}]), team.lead.work([NUM])
    task = team.a.next()
    team.a.post(f"/tasks/{task['id']}/question/", {"text": "？"})
    team.lead.post(f"questions/{task['id']}/", {"action": "exclude"})
    team.a.work([NUM]), team.lead.work([NUM])
    assert sorted(exported(team), key=len) == [RIGHT] + [[*RIGHT, NUM]] * 5


def test_alone_an_earlier_backfill_reopens_with_the_later_ones_marks(solo):
    solo.call("patch", "", {"settings": {"quick_learner": False}})
    solo.upload(records(1, entities=RIGHT), use="annotations")
    tasks, verb = [], {"start": 2, "end": 4, "label": "V"}
    for new in (NUM, verb):
        solo.post("labels/", {"name": new["label"]}), solo.post("backfill/", {"every": True})
        run_queued_jobs()
        tasks += solo.work([new])
    shown = bare(solo.get(f"/tasks/{tasks[0]['id']}/")["entities"])
    solo.submit(tasks[0], [entity for entity in shown if entity != NUM])
    assert bare(solo.export()[0]["entities"]) == [RIGHT[0], verb, RIGHT[1]]
