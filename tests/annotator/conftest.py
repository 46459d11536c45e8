import os
import random
import re
import sys
from types import SimpleNamespace

import pytest
from django.db import connection
from rest_framework.response import Response

from annotator.projects.models import Project
from tests.annotator.schema import check_against_schema
from tests.cast import Person
from tools.live import ROOT


def _make_project(admin, name, mode):
    body = {"name": name, "mode": mode, "labels": ["ORG", "LOC"], "settings": {"pilot_required": False}}
    admin.project = Project.objects.get(pk=admin.post("/projects/", body, status=201)["id"])


@pytest.fixture
def solo(db):
    """The owner of a solo project with the labels ORG and LOC."""
    owner = Person("owner", site_admin=True)
    _make_project(owner, "solo", "solo")
    return owner


@pytest.fixture
def team(db):
    """A team project with the labels ORG and LOC: an admin, a lead, annotators a and b, and an outsider."""
    people = {
        name: Person(name, site_admin=name == "admin") for name in ("admin", "lead", "a", "b", "outsider")
    }
    _make_project(people["admin"], "team", "team")
    for name, role in (("lead", "lead"), ("a", "annotator"), ("b", "annotator")):
        people["admin"].post("members/", {"username": name, "role": role}, status=201)
    for person in people.values():
        person.project = people["admin"].project
    return SimpleNamespace(project=people["admin"].project, **people)


_OWNERS = {"status|review|final_id": "corpus/lifecycle.py", "split|model_use": "corpus/splits/assign.py"}


def _only_owners_write(execute, sql, *details):
    if sql.startswith('UPDATE "corpus_document" SET'):
        frame, assigned = sys._getframe(), sql.partition(" WHERE ")[0]
        while frame and (
            not frame.f_code.co_filename.startswith((f"{ROOT}/annotator", f"{ROOT}/tests"))
            or frame.f_code.co_filename.endswith(("conftest.py", "web/prepared.py"))
        ):
            frame = frame.f_back
        writer = frame.f_code.co_filename if frame else ""
        # Django's own, as it deletes the revisions:
        deleting = sql.startswith(
            'UPDATE "corpus_document" SET "final_id" = %s WHERE "corpus_document"."final_id"'
        )
        if writer.startswith(f"{ROOT}/annotator") and "/migrations/" not in writer and not deleting:
            for columns, owner in _OWNERS.items():
                assert writer.endswith(owner) or not re.search(f'"({columns})" = ', assigned), (
                    f"{writer}: {sql}"
                )
    return execute(sql, *details)


@pytest.fixture(autouse=True)
def same_draws_each_run():
    """Second opinions and spot checks are drawn at random. TEST_SEED tries other draws."""
    random.seed(int(os.environ.get("TEST_SEED", 0)))


@pytest.fixture(autouse=True)
def one_writer_for_each_rule():
    """Fails any test in which other code than its owner writes a document's status, final revision or split."""
    with connection.execute_wrapper(_only_owners_write):
        yield


@pytest.fixture(autouse=True)
def answers_match_the_schema(monkeypatch):
    """Fails any test that gets from the API an answer which its schema does not describe."""
    render = Response.render

    def checked(response):
        render(response)
        check_against_schema(response)
        return response

    monkeypatch.setattr(Response, "render", checked)
