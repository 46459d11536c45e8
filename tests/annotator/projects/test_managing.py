"""Deleting, archiving and copying a project, going from solo to team, and adding members."""

from pathlib import Path

import pytest
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection

from annotator.actions import project_deletion
from annotator.corpus.splits.model_input import take_snapshot
from annotator.jobs.registry import PERIODIC
from annotator.projects.models import AuditEntry, Project
from tests.annotator.helpers import make, page, press
from tests.cast import RIGHT, WRONG, records, run_queued_jobs


@pytest.mark.django_db(transaction=True)
def test_a_copy_has_no_data_and_a_deletion_leaves_nothing(team, settings, tmp_path):
    settings.MEDIA_ROOT, root, original = tmp_path / "files", team.admin, team.project
    root.post("members/", {"username": "lead", "role": "admin"})
    root.upload([{"text": "青禾位于合肥病历", "entities": RIGHT}], use="annotations")
    root.post("guideline/", {"text": "规范"}), root.post("rules/", {"label": "ORG", "pattern": "青禾"})
    root.call("patch", "llm/", {"instructions": "只标全称"})
    root.post("recipes/", {"name": "ours", "options": {}})
    make(team, 2), team.a.work(), team.b.work(), team.lead.work(WRONG, limit=1)
    root.post("exports/", {"scope": "all"}), root.post("snapshots/"), run_queued_jobs()
    folder = default_storage.save("models/x/weights", ContentFile(b"x")).removesuffix("/weights")
    original.model_versions.create(
        number=1, snapshot=take_snapshot(original), folder=folder, card={}, label_ids={}
    )
    schema = root.get("schema/")
    root.project = copy = Project.objects.get(pk=root.post("copy/", {"name": "副本"}, status=201)["id"])
    assert (root.get("schema/"), copy.options.pilot_required) == (schema, False)
    kept = [copy.rules, copy.guidelines, copy.recipes, copy.members, copy.documents, copy.model_versions]
    assert [rows.count() for rows in kept] == [1, 1, 1, 1, 0, 0]
    assert (copy.rules.get().label.project, copy.llm.instructions) == (copy, "只标全称")
    assert "副本 is deleted" in press(root, "delete/", confirm="副本")

    admin = team.lead
    assert admin.call("delete", "", {"confirm": "病历"}, status=400)["code"] == "confirm_deletion"
    assert len([path for path in tmp_path.rglob("*") if path.is_file()]) >= 4
    admin.call("delete", "", {"confirm": original.name}, status=204)
    ours = [model for model in apps.get_models() if model.__module__.startswith("annotator.")]
    assert {model._meta.label for model in ours if model.objects.exists()} == {
        "accounts.User",
        "accounts.Token",
        "projects.AuditEntry",
    }
    assert set(AuditEntry.objects.values_list("action", flat=True)) == {"project.deleted"}
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []
    if connection.vendor == "sqlite":
        database = Path(connection.settings_dict["NAME"])
        assert [
            p for p in database.parent.glob(f"{database.name}*") if "合肥病历".encode() in p.read_bytes()
        ] == []


def test_a_large_project_is_gone_at_once_and_erased_by_the_tick(team, monkeypatch):
    monkeypatch.setattr(project_deletion, "SECONDS_AT_ONCE", -1)
    team.lead.upload(records(501))
    team.admin.call("delete", "", {"confirm": team.project.name}, status=204)
    assert team.project.documents.count() == 1
    for person in (team.admin, team.lead):
        person.get("", status=404)
        assert person.get("/projects/")["results"] == []
    team.admin.post("/projects/", {"name": team.project.name}, status=201)
    assert project_deletion.erase_deleted_projects in PERIODIC
    project_deletion.erase_deleted_projects(), project_deletion.erase_deleted_projects()
    assert not Project.objects.filter(pk=team.project.pk).exists()


def test_an_archived_project_is_only_read(team):
    team.lead.upload(records(2))
    team.lead.post("batches/", {"size": 2})
    task = team.a.next()
    team.lead.call("patch", "", {"archived": True}, status=403)
    assert team.admin.call("patch", "", {"archived": True})["archived"]
    assert team.a.submit(task, status=409)["code"] == "archived"
    team.a.post("next/", status=409), team.lead.post("labels/", {"name": "X"}, status=409)
    team.admin.call("patch", "", {"name": "other"}, status=409)
    team.outsider.post("next/", status=404)
    import_again = f"/projects/{team.project.pk}/import/jobs/{team.project.imports.get().job_id}/"
    assert team.lead.client.post(import_again).status_code == 409
    team.lead.post("exports/", {"scope": "all"})
    assert (len(team.lead.export("all")), "archived" in page(team.a, "")) == (2, True)
    assert [">team</a>" in team.lead.client.get(path).text for path in ("/", "/?archived")] == [False, True]
    press(team.admin, "archive/", reopen="")
    team.a.submit(task)


def test_a_solo_project_becomes_a_team_project_and_never_goes_back(solo):
    solo.upload(records(3))
    solo.work(limit=1)  # which leaves the next task in hand
    assert solo.call("patch", "", {"mode": "team"})["mode"] == "team"
    assert [(record["status"], record.get("review")) for record in solo.export("all")][:2] == [
        ("accepted", "none"),
        ("unlabelled", None),
    ]
    press(solo, "members/", usernames="li", role="annotator")
    assert (solo.next(), solo.post("batches/", {"size": 9})["size"]) == (None, 2)
    assert solo.call("patch", "", {"mode": "solo"}, status=409)["code"] == "stays_team"


def test_members_are_added_many_at_once_and_nobody_is_demoted(team):
    def roles():
        return {each["username"]: each["role"] for each in team.admin.get("members/")["results"]}

    before = roles()
    assert "1 to 150 letters" in press(team.admin, "members/", usernames="outsider, b/d", role="checker")
    team.admin.post("members/", {"username": "lead"})
    assert roles() == before
    shown = press(team.admin, "members/", usernames="lead，outsider\r\n新人 新人", role="annotator")
    assert roles() == before | {"outsider": "annotator", "新人": "annotator"}
    assert ("left as they were: lead (Lead)" in shown, shown.count("/password/")) == (True, 1)


def test_a_deactivated_admin_does_not_count_as_the_last_one(team):
    team.admin.post("members/", {"username": "lead", "role": "admin"})
    team.admin.call("patch", f"/users/{team.lead.user.pk}/", {"active": False})
    own = team.project.members.get(user=team.admin.user).pk
    assert team.admin.call("delete", f"members/{own}/", status=409)["code"] == "last_admin"


def test_a_project_starts_from_a_template(solo):
    press(solo, "/projects/new/", name="病历", mode="solo", template="medical", labels="其他")
    names = list(Project.objects.get(name="病历").labels.values_list("name", flat=True))
    assert (len(names) > 3, "其他" in names) == (True, True)
