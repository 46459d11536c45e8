from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command

from annotator.accounts.models import Token, User
from annotator.accounts.services import password_path, setup_path

PASSWORD = "a long walk by the lake"


def run(*arguments):
    call_command(*arguments, stdout=(out := StringIO()))
    return out.getvalue()


def test_the_setup_link_works_once(db, client):
    path, form = setup_path(), {"username": "first", "password1": PASSWORD, "password2": PASSWORD}
    assert client.post("/setup/guess/", form).status_code == 404
    assert client.post(path, form).status_code == 302
    assert client.post(path, form | {"username": "second"}).status_code == 404
    assert list(User.objects.values_list("username", "is_superuser")) == [("first", True)]


def test_a_password_link_works_once(db, client):
    path = urlsplit(run("adduser", "新人").strip()).path
    client.post(client.get(path).url, {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert User.objects.get().check_password(PASSWORD)
    assert "has been used" in client.get(path).text
    with pytest.raises(CommandError, match="already"):
        run("adduser", "新人")


def test_a_token_is_stored_hashed_and_ends_with_its_account(db, client):
    run("adduser", "robot")
    secret = run("token", "robot").strip()
    headers = {"Authorization": f"Bearer {secret}"}
    assert secret not in str(Token.objects.values())
    assert client.get("/api/v1/projects/", headers=headers).json() == {"results": [], "next": None}
    User.objects.update(is_active=False)
    assert client.get("/api/v1/projects/", headers=headers).status_code == 401


def test_only_health_is_open_to_strangers(db, client):
    assert [client.get(path).status_code for path in ("/health/", "/api/v1/projects/", "/")] == [
        200,
        401,
        302,
    ]


def test_nothing_from_before_a_deactivation_works_after_a_reactivation(team, client):
    link = password_path(team.a.user)
    for active in (False, True):
        team.admin.call("patch", f"/users/{team.a.user.pk}/", {"active": active})
    assert (team.a.client.get("/account/").status_code, team.b.client.get("/account/").status_code) == (
        302,
        200,
    )
    assert "has been used" in client.get(link).text


def test_a_new_password_link_withdraws_the_earlier_one(db, client):
    first, second = (urlsplit(run(command, "wang").strip()).path for command in ("adduser", "password"))
    assert [client.get(path).status_code for path in (first, second)] == [200, 302]
    with pytest.raises(CommandError, match="already"):
        run("adduser", "WANG")


def test_a_backup_overwrites_nothing_but_a_backup(db, tmp_path):
    (tmp_path / "quandian.sqlite3").write_text("months of work")
    with pytest.raises(CommandError, match="left alone"):
        run("backup", tmp_path / "quandian.sqlite3")
    assert (tmp_path / "quandian.sqlite3").read_text() == "months of work"
