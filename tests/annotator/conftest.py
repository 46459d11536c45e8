from types import SimpleNamespace

import pytest

from annotator.projects.models import Project
from tests.cast import Person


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
