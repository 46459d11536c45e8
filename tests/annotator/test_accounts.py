from io import StringIO
from urllib.parse import urlsplit

import pytest
from django.core.management import CommandError, call_command

from annotator.accounts.models import Token, User
from annotator.accounts.services import setup_path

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
