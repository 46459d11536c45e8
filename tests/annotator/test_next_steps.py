from tests.annotator.batching import configure, page
from tests.cast import RIGHT, records, run_queued_jobs


def test_a_new_label_calls_for_one_backfill(solo):
    solo.upload([*records(1, entities=RIGHT), {"text": "青禾位于厦门", "entities": RIGHT}], use="annotations")
    advised = ["older than a label" in page(solo, "")]
    solo.post("labels/", {"name": "PORT"})
    solo.post("rules/", {"label": "PORT", "pattern": "厦门"})
    advised.append("older than a label" in page(solo, ""))
    solo.post("backfill/", {})
    run_queued_jobs()
    assert len(solo.work()) == 1
    assert [*advised, "older than a label" in page(solo, "")] == [False, True, False]


def test_an_admin_is_told_to_draw_gold_early(team):
    configure(team, gold_size=2)
    team.lead.upload(records(9))
    assert ["Draw the gold set" in page(person, "") for person in (team.admin, team.lead)] == [True, False]
    team.admin.post("batches/", {"kind": "gold"})
    assert "Draw the gold set" not in page(team.admin, "")
