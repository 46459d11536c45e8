from django.urls import reverse

from annotator.jobs import services as jobs
from tests.annotator.helpers import configure, page
from tests.cast import RIGHT, records, run_queued_jobs


def test_a_new_label_calls_for_backfill_until_no_document_lacks_it(solo):
    solo.upload([*records(1, entities=RIGHT), {"text": "青禾位于厦门", "entities": RIGHT}], use="annotations")
    assert "older than a label" not in page(solo, "")
    solo.post("labels/", {"name": "PORT"})
    solo.post("rules/", {"label": "PORT", "pattern": "厦门"})
    for behind, every in (("2 accepted documents are", False), ("1 accepted document is", True)):
        assert f"At least {behind} older" in page(solo, "")
        solo.post("backfill/", {"every": every})
        run_queued_jobs()
        assert len(solo.work()) == 1
    assert "older than a label" not in page(solo, "")


def test_a_retrain_is_not_urged_while_one_is_under_way(solo):
    solo.upload(records(80, entities=RIGHT), use="annotations")
    assert "waiting for a model" in page(solo, "")
    jobs.create(project=solo.project, kind="retrain", creator=None)
    assert "waiting for a model" not in page(solo, "")


def test_what_is_skipped_in_a_solo_project_asks_for_nobody_else(solo):
    solo.upload(records(3))
    batch = solo.post("batches/", {"size": 3})
    solo.post(f"/tasks/{solo.next()['id']}/skip/")
    own = solo.client.get(f"/batches/{batch['id']}/").text
    shown = own + "".join(page(solo, path) for path in ("", "batches/", "questions/"))
    assert shown.count("1 document was set aside") == 2
    team_words = ("a lead", "your answer", "Questions", "Needs someone", "Reassign", "Due date", "twice")
    assert [words for words in team_words if words in shown] == []


def test_likely_errors_vouches_for_no_work_when_there_is_none(solo):
    url = reverse("likely-errors", args=[solo.project.pk])
    assert "Nothing is accepted yet" in solo.client.get(url).text
    solo.upload(records(1, entities=RIGHT), use="annotations")
    assert "in one way" in solo.client.get(url).text


def test_an_admin_is_told_to_draw_gold_early(team):
    configure(team, gold_size=2)
    team.lead.upload(records(9))
    assert ["Draw the gold set" in page(person, "") for person in (team.admin, team.lead)] == [True, False]
    team.admin.post("batches/", {"kind": "gold"})
    assert "Draw the gold set" not in page(team.admin, "")
