from datetime import timedelta

from django.db.models import F
from django.utils import timezone

from annotator.projects.models import Project
from annotator.web.prepared import prepared, store, update


@prepared
def made_since(newest_first, *, name, since):
    return (
        Project.objects.filter(created__gt=since).exclude(name=name).order_by("-id" if newest_first else "id")
    )


def test_each_call_has_its_own_values_and_rows(db):
    names = ["青禾", "100% '; --", "%s"]
    projects = [Project.objects.create(name=name, settings={"name": name}) for name in names]
    past, future = (timezone.now() + timedelta(seconds=by) for by in (-600, 1))
    for left_out in projects:
        others = [project for project in projects if project != left_out]
        assert made_since(False, name=left_out.name, since=past) == others
        assert made_since(True, name=left_out.name, since=past) == others[::-1]
    assert made_since(False, name="", since=future) == []
    assert [(row.settings, row.created, row.stamp) for row in made_since(False, name="", since=past)] == [
        (row.settings, row.created, row.stamp) for row in projects
    ]


def test_rows_are_written_as_save_writes_them(db):
    one, other = Project(name="a", settings={"x": ["😀", None]}), Project(name="b")
    for row in (one, other):
        store(row)
    one.name, one.mode = "c", "not stored"
    store(one, "name")
    update(Project, other.pk, description=F("name"), settings=[])
    assert list(
        Project.objects.order_by("id").values_list(
            "name", "mode", "description", "settings", "created", "stamp"
        )
    ) == [
        ("c", "", "", {"x": ["😀", None]}, one.created, one.stamp),
        ("b", "", "b", [], other.created, other.stamp),
    ]
