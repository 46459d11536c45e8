import pytest

from tests.cast import RIGHT, bare, records


def label_ids(person):
    return {label["name"]: label["id"] for label in person.get("labels/")["results"]}


@pytest.mark.parametrize(
    "path", ["documents/", "export/", "batches/", "agreement/", "rules/", "members/", "jobs/"]
)
def test_a_lead_reads_what_an_annotator_and_an_outsider_cannot(team, path):
    team.lead.get(path, status=200)
    assert team.a.get(path, status=403)["code"] == "permission_denied"
    assert team.outsider.get(path, status=404)["code"] == "not_found"


def test_only_admins_run_members_retrains_and_projects(team):
    team.lead.post("members/", {"username": "outsider", "role": "admin"}, status=403)
    team.lead.post("retrain/", status=403)
    team.lead.post("/projects/", {"name": "mine"}, status=403)
    assert (
        team.admin.post("members/", {"username": "admin", "role": "lead"}, status=409)["code"] == "last_admin"
    )


@pytest.mark.parametrize(
    "settings",
    [{"typo": 1}, {"max_error_rate": 2}, {"pilot_required": "no"}, {"dev_size": 1.5}, {"band_low": 0.9}],
)
def test_bad_settings_are_refused(solo, settings):
    assert "setting" in solo.call("patch", "", {"settings": settings}, status=400)["code"]


def test_keys_go_in_order_and_a_clash_is_named(solo):
    assert [label["key"] for label in solo.get("labels/")["results"]] == ["1", "2"]
    assert (
        "LOC" in solo.call("patch", f"labels/{label_ids(solo)['ORG']}/", {"key": "2"}, status=400)["message"]
    )


def test_a_rename_shows_everywhere(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    solo.upload("去合肥", "more.txt")
    solo.post("rules/", {"kind": "dictionary", "label": "LOC", "terms": ["合肥"]})
    solo.call("patch", f"labels/{label_ids(solo)['LOC']}/", {"name": "地点"})
    assert solo.export()[0]["entities"][1]["label"] == solo.next()["entities"][0]["label"] == "地点"


def test_a_label_in_use_goes_only_when_confirmed_or_merged(solo):
    solo.upload(records(3, entities=RIGHT), use="annotations")
    ids = label_ids(solo)
    assert "3 times" in solo.call("delete", f"labels/{ids['LOC']}/", status=409)["message"]
    solo.call("delete", f"labels/{ids['LOC']}/?merge_into={ids['ORG']}", status=204)
    assert [entity["label"] for entity in solo.export()[0]["entities"]] == ["ORG", "ORG"]
    solo.call("delete", f"labels/{ids['ORG']}/?confirm=true", status=204)
    assert solo.export()[0]["entities"] == []


def test_a_removed_member_leaves_their_work_and_frees_their_task(team):
    team.admin.call("patch", "", {"settings": {"second_opinion_share": 0}})  # or the lead is kept blind
    team.lead.upload(records(2))
    team.lead.post("batches/", {"size": 2})
    held = team.a.submit(team.a.next())["next"]
    (member,) = [each for each in team.admin.get("members/")["results"] if each["username"] == "a"]
    team.admin.call("delete", f"members/{member['id']}/")
    team.a.submit(held, status=404)
    assert team.b.next()["id"] == held["id"]
    assert bare(team.lead.export("all")[0]["annotations"][0]["entities"]) == RIGHT


def test_the_merge_form_merges_and_never_deletes(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    ids = dict(solo.project.labels.values_list("name", "pk"))
    url = f"/projects/{solo.project.pk}/labels/{ids['LOC']}/merge/"
    for heir in ("", ids["LOC"]):
        assert (
            "“Merge into” is missing or not valid"
            in solo.client.post(url, {"merge_into": heir}, follow=True).text
        )
    solo.client.post(url, {"merge_into": ids["ORG"]})
    assert [entity["label"] for entity in solo.export()[0]["entities"]] == ["ORG", "ORG"]
