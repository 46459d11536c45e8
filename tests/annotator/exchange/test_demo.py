import pytest
from django.db import connection

from annotator.accounts.models import User
from annotator.exchange.demo import keep_demo_moving
from annotator.projects.models import Project
from extraction.demo import demo_examples
from extraction.records import dump_answer
from tests.annotator.helpers import page
from tests.cast import Person


@pytest.fixture
def stale_statistics(db):
    """PostgreSQL takes every table for empty, as it does soon after an install. A bad plan then takes minutes."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("TRUNCATE projects_project CASCADE")  # of the dead rows that other tests left
            cursor.execute(
                "UPDATE pg_class SET reltuples = 0, relpages = 1 "
                "WHERE relkind = 'r' AND relnamespace = 'public'::regnamespace"
            )
            cursor.execute("SET LOCAL statement_timeout = '10s'")


def test_the_demo_has_a_simulated_past_and_work_for_its_visitor(stale_statistics):
    visitor = Person("visitor", site_admin=True)
    for _twice in range(2):
        overview = visitor.client.post("/projects/demo/", follow=True).text
    visitor.project = Project.objects.get()
    assert ("Start annotating" in overview, "simulated" in overview) == (True, True)
    states = list(visitor.project.batches.order_by("id").values_list("state", flat=True))
    assert states == ["accepted"] * 4 + ["returned", "labelling"]
    assert [each["conclusion"] for each in visitor.get("pilot/")["rounds"]] == ["ambiguous", "passed"]
    assert page(visitor, "batches/").count("Did not pass") == 1
    assert (visitor.get("agreement/")["documents"] > 70, visitor.get("gold/")["sealed"]) == (True, 20)
    assert {record["meta"]["labels"] for record in visitor.export()} == {"simulated"}
    others = User.objects.exclude(pk=visitor.user.pk)
    assert {(user.username[:4], user.has_usable_password()) for user in others} == {("sim-", False)}
    assert visitor.project.jobs.filter(kind="retrain", state="queued").count() == 1

    truth = {example.text: dump_answer(example.answer)["entities"] for example in demo_examples("en")}
    batch = visitor.project.batches.get(state="labelling")
    for _own in range(batch.size):
        task = visitor.next()
        assert visitor.project.tasks.get(pk=task["id"]).batch == batch
        visitor.submit(task, truth[task["document"]["text"]])
    for _tick in range(2):  # second opinions, then spot checks
        keep_demo_moving()
    batch.refresh_from_db()
    assert batch.state == "accepted"
    assert visitor.project.batches.filter(state="returned").count() == 1
