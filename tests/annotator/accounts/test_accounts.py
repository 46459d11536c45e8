import re
from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command

from annotator.accounts.models import Token, User
from annotator.accounts.services import password_path, setup_path
from annotator.site import cli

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


def test_a_reload_or_another_language_neither_withdraws_a_link_nor_makes_a_token(team, client):
    made = team.admin.client.post(f"/users/{team.a.user.pk}/link/")
    team.admin.client.post("/language/", {"language": "zh-hans", "next": made.url}, format="multipart")
    (link,) = {re.search("/password/[^<]+", team.admin.client.get(made.url).text)[0] for _reload in range(2)}
    assert client.get(link, follow=True).context["validlink"]
    assert "/password/" not in team.admin.client.get("/users/").text
    assert "qd_" in team.a.client.post("/account/", {"name": "x"}, format="multipart", follow=True).text
    assert ("qd_" in team.a.client.get("/account/").text, team.a.user.tokens.count()) == (False, 2)


def test_a_deactivated_person_is_told_so_but_only_with_their_password(team, client):
    team.a.user.set_password(PASSWORD), team.a.user.save()
    team.admin.call("patch", f"/users/{team.a.user.pk}/", {"active": False})
    told = [
        "is deactivated" in client.post("/login/", {"username": "a", "password": password}).text
        for password in (PASSWORD, "a guess")
    ]
    assert told == [True, False]
    assert "Deactivated" in team.lead.client.get(f"/projects/{team.project.pk}/members/").text


def test_help_lists_our_commands(monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", ["quandian", "help"])
    cli.main()
    assert capsys.readouterr().out.strip() == cli.USAGE
