import hashlib
import hmac
import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.urls import get_resolver
from django.utils import timezone
from drf_spectacular.validation import validate_schema

from annotator.accounts.models import Token
from annotator.exchange import webhooks
from annotator.exchange.models import Delivery
from annotator.projects import audit
from tests.annotator.schema import schema
from tests.cast import records


def routes():
    """Each API route as a path with {names}, and its view."""
    (api,) = [entry for entry in get_resolver().url_patterns if getattr(entry, "namespace", None) == "api"]
    found = [route for route in api.url_patterns if hasattr(route.callback, "cls")]
    return [
        ("/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", str(route.pattern)), route.callback.cls)
        for route in found
    ]


def use_token(person, **limits):
    made = person.post("/tokens/", limits, status=201)
    person.api.credentials(HTTP_AUTHORIZATION=f"Bearer {made['token']}")
    return made


def test_the_schema_is_valid_and_has_every_route(solo):
    schema = solo.get("/schema/")
    validate_schema(schema)
    assert set(schema["paths"]) == {f"/api/v1{path}" for path, _view in routes()}
    assert "requestBody" in schema["paths"]["/api/v1/projects/{project_id}/batches/"]["post"]


def test_the_docs_page_needs_no_other_host(solo):
    addresses = re.findall(r'(?:src|href)="([^"]+)"', solo.client.get("/api/docs/").text)
    assert [(address[0], solo.client.get(address).status_code) for address in addresses] == [("/", 200)] * 5


def test_token_limits_hold_on_every_route(solo):
    job, task = solo.upload(records(2))["id"], solo.next()["id"]
    other, own = solo.post("/projects/", {"name": "other"})["id"], solo.api._credentials
    known = {"project_id": solo.project.pk, "job_id": job, "task_id": task}
    for limits in ({"project": other}, {"read_only": True}):
        solo.api.credentials(**own)
        use_token(solo, **limits)
        for path, view in routes():
            for method in set(view.http_method_names) - (
                {"options", "get"} if "read_only" in limits else set()
            ):
                address = re.sub(r"{(\w+)}", lambda name: str(known.get(name[1], 1)), path)
                body = {"texts": ["青禾"], "store": True} if path.endswith("/predict/") else None
                solo.call(method, address, body, status=403)
    assert solo.get(f"/jobs/{job}/")["state"] == "done"
    solo.api.credentials(**own)
    use_token(solo, project=solo.project.pk)
    assert solo.get(f"/jobs/{job}/")["state"] == "done"
    assert len(solo.work()) == 2


def test_a_token_is_stored_hashed_and_can_be_revoked(solo):
    made = use_token(solo, name="nightly")
    assert made["token"] not in str(list(Token.objects.values()))
    solo.call("delete", f"/tokens/{made['id']}/", status=204)
    solo.get("labels/", status=401)


@pytest.fixture
def receiver(monkeypatch):
    """A server of our own that answers with each of `statuses` in turn."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append((self.headers, self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(server.statuses.pop(0))
            self.send_header("Location", server.url)
            self.end_headers()

        def log_message(self, *arguments):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}/hook"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def tick(webhook, *, later=False):
    if later:
        Delivery.objects.exclude(due=None).update(due=timezone.now())
    webhooks.queue_deliveries()
    webhooks.send_due(webhook["id"])


def test_a_webhook_is_signed_and_retried_until_it_is_taken(team, receiver):
    audit.record(team.project, None, "batch.accepted", number=0)
    webhook = team.admin.post("webhooks/", {"url": receiver.url, "events": ["batch.accepted"]}, status=201)
    audit.record(team.project, None, "batch.accepted", number=1)
    audit.record(team.project, None, "batch.returned", number=2)
    receiver.statuses = [500, 307, 200]
    for later, sent in ((False, 1), (False, 1), (True, 2), (True, 3), (True, 3)):
        tick(webhook, later=later)
        assert len(receiver.requests) == sent
    headers, body = receiver.requests[-1]
    signed = hmac.new(
        webhook["secret"].encode(), f"{headers['X-Quandian-Timestamp']}.".encode() + body, hashlib.sha256
    )
    assert (headers["X-Quandian-Signature"], json.loads(body)["details"]) == (
        f"sha256={signed.hexdigest()}",
        {"number": 1},
    )
    (delivery,) = team.admin.get(f"webhooks/{webhook['id']}/deliveries/")["results"]
    assert (delivery["attempts"], delivery["delivered"]) == (3, True)
    assert webhook["secret"] not in team.admin.client.get(f"/projects/{team.project.pk}/webhooks/").text


def test_a_webhook_is_given_up_in_the_end(team, receiver):
    webhook = team.admin.post("webhooks/", {"url": receiver.url})
    audit.record(team.project, None, "alert.raised")
    receiver.statuses = [503] * 20
    for _ in range(12):
        tick(webhook, later=True)
    assert (len(receiver.requests), Delivery.objects.get().due) == (8, None)


def test_only_a_site_admin_names_an_address(team, receiver):
    team.project.members.filter(user=team.lead.user).update(role="admin")
    team.lead.post("webhooks/", {"url": receiver.url}, status=403)
    assert team.admin.post("webhooks/", {"url": "not an address"}, status=400)["code"] == "bad_url"


def test_every_operation_says_what_it_gives_and_every_body_what_it_takes():
    operations = {
        (path, method): about
        for path, methods in schema()["paths"].items()
        for method, about in methods.items()
    }
    for key, about in operations.items():
        answers = [answer for status, answer in about["responses"].items() if status.startswith("2")]
        assert answers, key
        for content in (content for answer in answers for content in answer.get("content", {}).values()):
            assert content["schema"].keys() & {"$ref", "format"}, key
    assert "requestBody" in operations["/api/v1/tasks/{task_id}/submit/", "post"]
