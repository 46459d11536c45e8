"""Every route and method, against every kind of person."""

import re
from types import SimpleNamespace

import pytest
from django.db import connection, transaction
from django.urls import get_resolver
from rest_framework.test import APIClient

from tests.annotator import world as worlds
from tests.annotator.routes import ROLES, ROUTES
from tests.annotator.world import GOLD, MARKUP
from tests.cast import WRONG, Person, records

METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
NO_SUCH_ROUTE = "api/v1/"
# Enough for the routes that read it before they ask who sent it.
BODY = '{"text": "x", "allowed": true, "target": 0.9, "version": 1}'


def routes(patterns=None, prefix=""):
    for entry in patterns or get_resolver().url_patterns:
        if hasattr(entry, "url_patterns"):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield prefix + str(entry.pattern)


def short(route):
    return "/" + re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", route).replace("projects/{project_id}", "…")


def address(route, ids):
    return (
        short(route)
        .replace("…", "projects/{project_id}")
        .format(**ids, kind="pattern" if "rules" in route else "curve")
    )


def ask(client, method, url):
    """The status, the body, and whether anything was written; then that is undone."""
    cookies, statements = {name: cookie.value for name, cookie in client.cookies.items()}, []

    def noting(execute, sql, *rest):
        statements.append(sql)
        return execute(sql, *rest)

    with transaction.atomic(), connection.execute_wrapper(noting):
        response = client.generic(method, url, BODY, "application/json")
        body = response.getvalue().decode(errors="replace")
        transaction.set_rollback(True)
    client.cookies.clear(), client.cookies.load(cookies)
    assert "default-src 'self'" in response["Content-Security-Policy"]
    assert "html" not in response.get("Content-Type", "") or MARKUP not in body, f"{url} holds markup"
    assert not re.search(r'(src|href|action)="(\w+:|//)', body), f"{url} leads to another host"
    status = 401 if response.get("Location", "").startswith("/login/?next") else response.status_code
    return status, body, any(re.match("INSERT|UPDATE|DELETE", sql) for sql in statements)


@pytest.fixture
def world(db):
    root = Person("root", site_admin=True)
    ours, theirs = ([Person(f"{side}{n}") for n in range(4)] for side in "ab")
    ids, other_ids = worlds.build(root, "本队", *ours), worlds.build(root, "别家", *theirs)
    people = [APIClient(), theirs[0].client, ours[2].client, ours[1].client, ours[0].client, root.client]
    return SimpleNamespace(
        ids=ids, other_ids=other_ids, clients=dict(zip(ROLES, people, strict=True)), colleague=ours[3]
    )


def test_every_route_is_known():
    assert {short(route) for route in routes() if route != NO_SUCH_ROUTE} == ROUTES.keys(), "see routes.py"


def test_every_route_lets_in_the_roles_that_it_should_and_no_others(world):
    wrong = []
    for route in set(routes()) - {NO_SUCH_ROUTE}:
        ids = world.ids | ({"job_id": world.ids["import_job"]} if "import/jobs" in route else {})
        url, needs = address(route, ids), ROUTES[short(route)]
        for method in METHODS:
            for role, client in world.clients.items():
                status, body, wrote = ask(client, method, url)
                least = {"GET": needs.reading, "DELETE": needs.deleting}.get(method) or needs.changing
                allowed = ROLES.index(role) >= ROLES.index(least)
                if not allowed:
                    fine = status in (401, 403, 404, 405) and not wrote
                elif needs.personal:
                    fine = status < 500
                else:
                    fine = status not in (401, 403, 404) and status < 500
                hidden = {"anonymous": ["本队", "别家"], "outsider": ["本队"], "site admin": []}.get(
                    role, ["别家"]
                )
                if not fine or any(words in body for words in [GOLD, *hidden]):
                    wrong.append(f"{method} {short(route)} as {role}: {status}")
    assert not wrong, "\n".join(sorted(wrong))


def test_no_id_from_another_project_works_in_our_own(world):
    wrong, ids = [], world.other_ids | {"project_id": world.ids["project_id"]}
    for route in routes():
        if set(re.findall(r"(\w+_id)>", route)) - {"project_id"}:
            for method in METHODS:
                status, body, wrote = ask(world.clients["admin"], method, address(route, ids))
                if status not in (302, 403, 404, 405) or wrote or "别家" in body:
                    wrong.append(f"{method} {short(route)}: {status}")
    assert wrong == []


def test_no_id_filter_or_job_shows_gold_text_or_a_colleagues_work(world):
    project = world.colleague.project
    gold_ids = {
        "document_id": project.documents.get(split="gold").pk,
        "job_id": project.jobs.get(state="failed").pk,
    }
    queries = [
        "",
        "?q=鹦鹉",
        "?split=gold",
        "?scope=all",
        "?scope=gold",
        "?scope=all&split=gold",
        "?wording=鹦鹉",
    ]
    for url in {address(route, world.ids | gold_ids) for route in routes() if "schema" not in route}:
        for query in queries if re.search("documents|export|work|concordance|wording", url) else [""]:
            assert "舟山" not in ask(world.clients["lead"], "GET", url + query)[1], url + query
    for route in routes():
        if re.search("tasks/|correction_id|token_id", route):  # these ids are the other annotator's
            statuses = {
                ask(world.colleague.client, method, address(route, world.ids))[0] for method in METHODS
            }
            assert statuses <= {403, 404, 405}, route


def test_a_second_opinion_is_blind_by_every_route(team):
    team.lead.upload(records(1))
    team.lead.post("labels/", {"name": "暗号"})
    team.lead.post("batches/", {"size": 1, "kind": "pilot"})
    (first,) = team.a.work([WRONG[0] | {"start": 7, "end": 9, "label": "暗号"}])
    second = team.b.next()
    assert second["document"] == first["document"]
    for task in (first, second):
        known = {"project_id": team.project.pk, "task_id": task["id"], "document_id": task["document"]["id"]}
        for route in routes():
            ids = dict.fromkeys(set(re.findall(r"(\w+)>", route)) - {"kind"}, 1) | known
            body = ask(team.b.client, "GET", address(route, ids) + "?q=第0")[1]
            assert not re.search(r'"label": ?"暗号"|暗号</small>', body), route
