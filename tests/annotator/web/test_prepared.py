import sys
from collections import Counter
from datetime import timedelta
from functools import partial

from django.db.models import F, Model
from django.forms import model_to_dict
from django.utils import timezone

from annotator.projects.models import Project
from annotator.web.prepared import prepared, store, update
from tests.annotator.gold_texts import SECRET
from tests.annotator.helpers import make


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


def test_each_prepared_query_gives_what_the_plain_one_gives(team, solo, monkeypatch):
    """For several people and at a later time, so that nothing of a first call can have been compiled in."""
    queries, compared = {}, Counter()
    for name, module in list(sys.modules.items()):
        for key, value in vars(module).items() if name.startswith("annotator.") else ():
            if getattr(value, "__code__", None) is made_since.__code__:
                queries[module, key] = value

    def both_ways(query, *shape, **values):
        rows, plain = query(*shape, **values), list(query.__wrapped__(*shape, **values))
        assert list(map(model_to_dict_or_row, rows)) == list(map(model_to_dict_or_row, plain))
        compared[query] += 1
        return rows

    for (module, key), query in queries.items():
        monkeypatch.setattr(module, key, partial(both_ways, query))
    long = [{"text": "青禾位于合肥，这是很长的一句话，还有半句。" * 3}]
    solo.upload([{"text": SECRET}], split="gold"), solo.upload(long, passages=25), solo.work()
    team.lead.upload(long, passages=25)
    make(team, 7, pool=4)
    team.a.work(limit=2), team.b.next()
    later = timezone.now() + timedelta(hours=2)  # every lease has ended
    monkeypatch.setattr(timezone, "now", lambda: later)
    team.b.work(), team.a.work(), team.lead.work(), team.admin.work()
    assert min(compared[query] for query in queries.values()) >= 2


def model_to_dict_or_row(row):
    return model_to_dict(row) if isinstance(row, Model) else row
