"""Throttling, passwords, deactivation, and OpenID Connect against a provider on this machine."""

import json
import re
import threading
import time
from datetime import timedelta
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.core.management import CommandError, call_command
from django.test import Client
from django.utils import timezone
from joserfc import jwk, jwt

from annotator.accounts.models import LoginAttempt, User
from annotator.accounts.services import password_path
from annotator.projects.models import AuditEntry
from tests.cast import records

PASSWORD = "correct horse"


@pytest.fixture
def li(db):
    return User.objects.create_user("li", password=PASSWORD)


def sign_in(password, client=None, **meta):
    return (client or Client()).post("/login/", {"username": "li", "password": password}, **meta).status_code


def test_guesses_are_throttled_without_locking_out_other_addresses(li):
    assert [sign_in("no") for _ in range(6)] == [200] * 5 + [429]
    assert sign_in(PASSWORD, HTTP_X_FORWARDED_FOR="127.0.0.9") == 429
    assert sign_in(PASSWORD, REMOTE_ADDR="127.0.0.2") == 302
    LoginAttempt.objects.update(created=timezone.now() - timedelta(minutes=16))
    assert sign_in(PASSWORD) == 302


def test_guesses_from_many_addresses_are_throttled_until_a_link_is_used(li, client):
    assert [sign_in("no", REMOTE_ADDR=f"127.0.1.{n}") for n in range(31)] == [200] * 30 + [429]
    form = client.get(password_path(li)).url
    client.post(form, {"new_password1": "another horse", "new_password2": "another horse"})
    assert sign_in("another horse") == 302


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(li):
    here, there = Client(), Client()
    sign_in(PASSWORD, here), sign_in(PASSWORD, there)
    new = {"new_password1": "another horse", "new_password2": "another horse"}
    assert here.post("/account/password/", new | {"old_password": "no"}).status_code == 200
    here.post("/account/password/", new | {"old_password": PASSWORD})
    assert (here.get("/").status_code, there.get("/").status_code, sign_in("another horse")) == (
        200,
        302,
        302,
    )


def test_deactivation_keeps_work_frees_tasks_and_shuts_every_door(team):
    team.admin.call("patch", "", {"settings": {"second_opinion_share": 0}})  # or the lead is kept blind
    team.lead.upload(records(2))
    team.lead.post("batches/", {"size": 2})
    team.a.work(limit=1)
    link, user = password_path(team.a.user), f"/users/{team.a.user.pk}/"
    team.admin.call("patch", user, {"active": False})
    assert not team.project.tasks.filter(state="open", holder=team.a.user).exists()
    assert sum(len(record.get("annotations", [])) for record in team.lead.export("all")) == 1
    assert (team.a.client.get("/").status_code, "expired" in Client().get(link).text) == (302, True)
    team.admin.call("patch", user, {"active": True})
    team.a.post("next/", status=401)
    refusal = team.admin.call("patch", f"/users/{team.admin.user.pk}/", {"admin": False}, status=409)
    assert (refusal["code"], len(team.admin.get("/audit/?action=account")["results"])) == (
        "last_site_admin",
        2,
    )


class Provider(BaseHTTPRequestHandler):
    """It signs whatever claims the test has set."""

    def do_GET(self):
        url = self.server.url
        where = {
            "authorization_endpoint": f"{url}/auth",
            "token_endpoint": f"{url}/token",
            "jwks_uri": f"{url}/keys",
            "userinfo_endpoint": f"{url}/me",
        }
        if self.path == "/me":
            return self.reply(self.server.userinfo)
        return self.reply(
            {"keys": [self.server.key.as_dict(private=False)]}
            if "keys" in self.path
            else where | {"issuer": url}
        )

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        token = jwt.encode({"alg": "RS256", "kid": "1"}, self.server.claims, self.server.signer)
        self.reply({"access_token": "x", "token_type": "Bearer", "id_token": token})

    def reply(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())


def new_key():
    return jwk.RSAKey.generate_key(2048, {"kid": "1"})


@pytest.fixture(scope="module")
def provider():
    with HTTPServer(("127.0.0.1", 0), Provider) as server:
        server.url, server.key = f"http://127.0.0.1:{server.server_port}", new_key()
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def sign_on(provider, settings, monkeypatch):
    """Goes to the provider and back, and gives the name of whoever is then signed in."""
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    settings.OIDC_ISSUER, settings.OIDC_CLIENT_ID, settings.OIDC_CLIENT_SECRET = provider.url, "us", "secret"

    def sign_on(client=None, start="/sign-on/", signer=None, state=None, **claims):
        client, now = client or Client(), int(time.time())
        sent = dict(parse_qsl(urlsplit(client.get(start).url).query))
        assert sent["code_challenge_method"] == "S256"
        usual = {
            "iss": provider.url,
            "sub": "7",
            "aud": "us",
            "iat": now,
            "exp": now + 60,
            "nonce": sent["nonce"],
        }
        provider.claims, provider.signer = usual | claims, signer or provider.key
        client.get("/sign-on/done/", {"code": "c", "state": state or sent["state"]})
        return client.get("/").wsgi_request.user.username

    return sign_on


def offer(page):
    return re.search(r'href="(/sign-on/\?connect=[^"]+)"', page.text)[1]


def test_an_invitation_connects_an_identity_once_and_nobody_else_gets_in(li, sign_on):
    assert (sign_on(preferred_username="li"), User.objects.count()) == ("", 1)
    invited, late = Client(), Client()
    first, second = (offer(client.get(password_path(li), follow=True)) for client in (invited, late))
    assert sign_on(start=first) == ""  # in another browser
    assert (sign_on(invited, first), sign_on(late, second, sub="8"), sign_on()) == ("li", "", "li")
    User.objects.update(is_active=False)
    assert sign_on() == ""


def test_a_token_that_is_not_for_this_sign_in_is_refused(li, sign_on, client):
    sign_in(PASSWORD, client)
    sign_on(client, offer(client.get("/account/")))
    flaws = [
        {"aud": "them"},
        {"iss": "other"},
        {"exp": 1},
        {"nonce": "old"},
        {"state": "x"},
        {"signer": new_key()},
    ]
    assert [sign_on(**flaw) for flaw in [{}, *flaws]] == ["li"] + [""] * 6


def test_a_site_may_trust_the_providers_names(li, sign_on, settings):
    settings.OIDC_NAME_CLAIM = "preferred_username"
    assert [
        sign_on(preferred_username=name, sub=sub) for name, sub in [("x", "1"), ("li", "2"), ("li", "3")]
    ] == ["", "li", ""]


def test_a_name_that_the_token_lacks_is_read_at_userinfo(li, sign_on, settings, provider):
    settings.OIDC_NAME_CLAIM = "preferred_username"
    provider.userinfo = {"sub": "7", "preferred_username": "li"}
    assert [sign_on(sub=sub) for sub in ("8", "7")] == ["", "li"]


def test_a_lockout_is_logged_once_and_never_with_an_unknown_name(li):
    for _guess in range(8):
        sign_in("no")
        Client().post("/login/", {"username": "my password", "password": "no"})
    logged = AuditEntry.objects.filter(action="account.throttled").order_by("id")
    assert [entry.details.get("user") for entry in logged] == ["li", None]


@pytest.mark.parametrize(("signed_in_before", "left"), [(True, 0), (False, 1)])
def test_a_reset_revokes_tokens_but_a_first_password_does_not(li, client, signed_in_before, left):
    call_command("token", "li")
    if signed_in_before:
        sign_in(PASSWORD)
    form = client.get(password_path(User.objects.get())).url
    client.post(form, {"new_password1": "another horse", "new_password2": "another horse"})
    assert li.tokens.count() == left
    assert AuditEntry.objects.filter(action="token.made").count() == 1


@pytest.mark.parametrize("command", ["password", "token"])
def test_commands_say_that_an_account_is_deactivated(li, command):
    User.objects.update(is_active=False)
    with pytest.raises(CommandError, match="li is deactivated"):
        call_command(command, "li")
