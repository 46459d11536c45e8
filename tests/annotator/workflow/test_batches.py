import pytest

from annotator.workflow.models import Task
from tests.annotator.helpers import configure, look, make, page
from tests.cast import RIGHT, WRONG, bare, records


def correcting(count):
    """A checker who finds one spurious entity in each of the first `count` documents."""
    left = iter(range(count, -10_000, -1))
    return lambda task: RIGHT[:1] if next(left) > 0 else RIGHT


@pytest.mark.parametrize(("size", "seconds", "sample"), [(30, 3, 20), (200, 20, 30), (10, 1, 9)])
def test_good_work_is_accepted(team, size, seconds, sample):
    batch = make(team, size)
    assert (len(team.a.work()), len(team.b.work()), look(team, batch)["state"]) == (size, seconds, "checking")
    assert team.lead.export() == []
    checks = team.lead.work()
    doubled = set(Task.objects.filter(second=True).values_list("document", flat=True))
    assert doubled.isdisjoint(task["document"]["id"] for task in checks)
    shown = look(team, batch)
    assert (shown["state"], shown["agreement"]["f1"], shown["agreement"]["documents"]) == (
        "accepted",
        1,
        seconds,
    )
    assert [shown["spot_check"][name] for name in ("sample", "checked", "entities", "errors")] == [
        sample,
        sample,
        2 * sample,
        0,
    ]
    assert len(team.lead.export()) == size


@pytest.mark.parametrize(("errors", "state"), [(2, "accepted"), (3, "returned")])
def test_the_bar_is_five_percent_of_entities(team, errors, state):
    batch = make(team, 40)
    team.a.work(), team.b.work(), team.lead.work(correcting(errors), only="check")
    shown = look(team, batch)
    assert (shown["state"], shown["spot_check"]["entities"], shown["spot_check"]["errors"]) == (
        state,
        40,
        errors,
    )


def test_returned_work_goes_to_its_authors_and_gets_a_new_sample(team):
    batch = make(team, 60)
    authored = team.a.work(WRONG)
    team.b.work(WRONG)
    first_sample = {task["document"]["id"] for task in team.lead.work(only="check")}
    assert (look(team, batch)["state"], team.lead.export()) == ("returned", [])
    rework = team.a.work()
    assert {task["document"]["id"] for task in rework} == {
        t["document"]["id"] for t in authored
    } - first_sample
    assert {(task["purpose"], len(task["entities"])) for task in rework} == {("rework", 1)}
    assert {task["purpose"] for task in team.b.work() + team.lead.work(only="label")} == {"label"}
    second_sample = {task["document"]["id"] for task in team.lead.work(only="check")}
    team.lead.work()  # the first round's second opinions differ from the rework
    assert (len(second_sample), second_sample & first_sample) == (20, set())
    shown = look(team, batch)
    assert (shown["state"], [verdict["failed"] for verdict in shown["verdicts"]]) == (
        "accepted",
        [["entities"], []],
    )
    assert [bare(record["entities"]) for record in team.lead.export()] == [RIGHT] * 60


def test_low_agreement_draws_as_many_again_and_then_returns(team):
    batch = make(team, 50)
    team.a.work()
    assert len(team.b.work(WRONG)) == 10
    team.lead.work(only="check")
    shown = look(team, batch)
    assert (shown["state"], shown["agreement"]["f1"], shown["verdicts"][0]["failed"]) == (
        "returned",
        0,
        ["agreement"],
    )


def test_agreement_that_recovers_is_accepted_after_adjudication(team):
    batch = make(team, 50)
    team.a.work()
    team.b.work(WRONG, limit=1)
    assert len(team.b.work()) == 9
    team.lead.work(only="check")
    dispute = team.lead.next()
    assert (look(team, batch)["state"], dispute["purpose"], dispute["entities"]) == (
        "checking",
        "adjudicate",
        [],
    )
    assert [bare(opinion["entities"]) for opinion in dispute["opinions"]] == [RIGHT, WRONG]
    team.lead.submit(dispute, RIGHT[1:])
    assert look(team, batch)["state"] == "accepted"
    assert sum(bare(record["entities"]) == RIGHT[1:] for record in team.lead.export()) == 1


def test_two_people_can_run_a_project_and_one_cannot(team):
    members = {each["username"]: each["id"] for each in team.admin.get("members/")["results"]}
    for name in ("lead", "b", "a"):
        team.admin.call("delete", f"members/{members[name]}/")
    team.admin.upload(records(30))
    assert team.admin.post("batches/", {"size": 30}, status=409)["code"] == "too_few_people"
    team.admin.post("members/", {"username": "a"})
    batch = team.admin.post("batches/", {"size": 30})
    assert (len(team.admin.work()), len(team.a.work()), len(team.admin.work())) == (3, 30, 20)
    assert team.admin.get(f"batches/{batch['id']}/")["state"] == "accepted"


def test_nobody_checks_their_own_work(team):
    make(team, 5)
    team.admin.work(), team.a.work()
    assert (team.admin.next(), team.lead.next()["purpose"]) == (None, "check")


def test_a_batch_never_waits_for_an_idle_admin(team):
    batch = make(team, 5)
    team.lead.work(), team.a.work(), team.lead.work()
    assert look(team, batch)["state"] == "accepted"


def test_a_checkers_left_over_work_goes_to_an_annotator(team):
    pilot = make(team, 10, "pilot")
    team.lead.work(limit=4)
    team.lead.post(f"batches/{pilot['id']}/cancel/")
    batch = team.lead.post("batches/", {"size": 10})
    assert not any(
        task["entities"] for task in team.a.work()
    )  # or the only checker would check their own work
    team.b.work(), team.lead.work()
    assert look(team, batch)["state"] == "accepted"


@pytest.mark.parametrize(("second_answer", "status"), [(RIGHT, 201), (WRONG, 409)])
def test_regular_batches_wait_for_a_pilot_that_passes(team, second_answer, status):
    team.lead.call("patch", "", {"settings": {"pilot_required": True}})
    make(team, 5, "pilot", pool=10)
    assert team.lead.post("batches/", {"size": 2}, status=409)["code"] == "pilot_required"
    assert len(team.a.work()) == len(team.b.work(second_answer)) == 5
    team.lead.work()
    assert team.lead.get("agreement/")["documents"] == 5
    team.lead.post("batches/", {"size": 2}, status=status)


def test_a_cancelled_batch_hands_its_work_to_the_next(team):
    batch = make(team, 10)
    team.a.work(limit=4)
    team.lead.post(f"batches/{batch['id']}/cancel/")
    assert team.a.next() is None
    assert team.lead.post("batches/", {"size": 10})["size"] == 10
    assert len(team.a.work()) == 6
    team.b.work(), team.lead.work()
    assert len(team.lead.export()) == 10


def test_cancelling_and_starting_again_is_no_way_past_the_only_checker(team):
    configure(team, second_opinion_share=0)
    first = make(team, 20, pool=21)
    team.a.work(WRONG), team.lead.work()
    team.lead.post(f"batches/{first['id']}/cancel/")
    second = team.lead.post("batches/", {"size": 21})
    team.a.work(WRONG)
    assert len(team.lead.work(only="check")) == 20
    assert look(team, second)["state"] == "returned"


def test_a_blind_opinion_that_a_new_pilot_takes_over_is_paid(team):
    first = make(team, 3, "pilot", people=["a", "b"])
    team.b.work()
    team.lead.post(f"batches/{first['id']}/cancel/")
    team.lead.post("batches/", {"size": 3, "kind": "pilot"})
    team.a.work()
    assert [row["accepted"]["documents"] for row in team.lead.get("ledger/")["results"]] == [0, 3]


def test_a_failed_pilot_is_not_counted_as_accepted(team):
    make(team, 5, "pilot")
    team.a.work(), team.b.work(WRONG), team.lead.work()
    shown = page(team.lead, "batches/")
    assert ("Did not pass" in shown, "0 accepted, 0 being labelled" in shown) == (True, True)
