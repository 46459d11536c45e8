"""What the annotator waits for makes a fixed number of queries, and compiles few of them."""

from contextlib import contextmanager

import pytest
from django.db import connection
from django.db.models.sql.compiler import SQLCompiler
from django.test.utils import CaptureQueriesContext

from tests.cast import RIGHT, records


@contextmanager
def statements():
    found = []
    with CaptureQueriesContext(connection) as captured:
        yield found
    found += [query["sql"] for query in captured if "SAVEPOINT" not in query["sql"]]


def submit(person, task):
    body = {"entities": RIGHT, "version": task["version"], "writer": "tab"}
    return person.client.post(f"/api/v1/tasks/{task['id']}/submit/", body, format="json").json()["next"]


def set_to_work(team, mode, size):
    team.admin.call("patch", "", {"settings": {"known_answer_share": 0, "dev_size": 0}})
    type(team.project).objects.update(mode=mode)
    team.lead.upload(records(size, entities=RIGHT))
    if mode == "team":
        team.lead.post("batches/", {"size": size})
    return submit(team.a, team.a.next())


@pytest.mark.parametrize("size", [10, 300])
@pytest.mark.parametrize(("mode", "queries"), [("team", 16), ("solo", 16)])
def test_a_submit_with_the_next_task(team, monkeypatch, mode, queries, size):
    task, compiled, compile_select = set_to_work(team, mode, size), [], SQLCompiler.as_sql
    monkeypatch.setattr(
        SQLCompiler, "as_sql", lambda *args, **kw: compiled.append(1) or compile_select(*args, **kw)
    )
    with statements() as made:
        assert submit(team.a, task)["entities"]
    assert len(made) == queries, made
    assert len(compiled) <= 5  # the session, the user and the membership are always plain queries


def test_a_draft(team):
    task = set_to_work(team, "team", 5)
    with statements() as made:
        team.a.client.put(
            f"/api/v1/tasks/{task['id']}/draft/", {"entities": RIGHT, "version": 0}, format="json"
        )
    assert len(made) == 7, made


@pytest.mark.parametrize(
    "path",
    [
        *("/projects/{}/", "/projects/{}/annotate/", "/projects/{}/documents/?q=青禾"),
        *("/projects/{}/quality/agreement/", "/projects/{}/quality/people/", "/projects/{}/quality/health/"),
        *("/api/v1/projects/{}/queue/", "/api/v1/projects/{}/documents/"),
    ],
)
def test_a_page_makes_no_query_for_each_document(team, path):
    set_to_work(team, "team", 6)
    counts = []
    for more in (0, 40):
        if more:
            team.lead.upload(records(6 + more, entities=RIGHT))
            team.lead.post("batches/", {"size": more})
        team.a.work(limit=more + 2), team.b.work(limit=more + 4)
        team.lead.client.get(path.format(team.project.pk))  # the first visit fills caches
        with statements() as made:
            assert team.lead.client.get(path.format(team.project.pk)).status_code == 200
        counts.append(len(made))
    assert counts[1] < counts[0] + 15  # a second batch costs a few; a query for each document would cost 40
