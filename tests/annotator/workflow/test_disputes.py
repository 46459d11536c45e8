"""Returned batches: what may still change, and what must be adjudicated."""

from annotator.workflow.models import Batch, Task
from tests.annotator.helpers import configure, look, make, press, remove
from tests.cast import RIGHT, WRONG, bare


def returned_with_a_dispute(team):
    """a labels ten documents, b gives one second opinion that lacks an entity, and the sample fails."""
    configure(team, spot_check_min=2, min_agreement=0)
    batch = make(team, 10, people=["a"])
    team.a.work()
    (second,) = team.b.work(RIGHT[:1])
    team.lead.work(WRONG, limit=2)
    assert look(team, batch)["state"] == "returned"
    return batch, second["document"]["id"]


def test_an_earlier_rounds_disagreement_is_shown_in_rework_and_adjudicated(team):
    batch, disputed = returned_with_a_dispute(team)
    shown = {task["document"]["id"]: task.get("second_opinion") for task in team.a.work()}
    assert [pk for pk, other in shown.items() if other] == [disputed]
    assert bare(shown[disputed]["entities"]) == RIGHT[:1]
    team.b.work()
    last = team.lead.work()[-1]
    assert (last["purpose"], last["document"]["id"]) == ("adjudicate", disputed)
    assert look(team, batch)["state"] == "accepted"


def test_an_override_leaves_disputed_documents_to_adjudication(team):
    batch, disputed = returned_with_a_dispute(team)
    team.lead.post(f"batches/{batch['id']}/override/", {"reason": "交期"})
    assert len(team.lead.export()) == 9
    assert [task["document"]["id"] for task in team.lead.work()] == [disputed]
    assert len(team.lead.export()) == 10


def test_a_batch_with_nothing_left_to_check_is_read_only(team):
    configure(team, spot_check_min=2, second_opinion_share=0)
    batch = make(team, 4, people=["a"])
    team.a.work(WRONG), team.lead.work()
    rework = team.a.work(WRONG)
    team.lead.work()
    assert team.a.submit(rework[0], [], status=409)["code"] == "task_locked"
    team.lead.post(f"batches/{batch['id']}/override/", {"reason": "交期"})
    assert [bare(record["entities"]) for record in team.lead.export()] == [RIGHT] * 4


def test_confining_never_spares_a_leaver_who_was_over_the_bar(team):
    configure(team, spot_check_min=11, second_opinion_share=0)
    batch = make(team, 20)
    team.a.work(WRONG, limit=9), team.b.work(), team.a.work(WRONG), team.lead.work()
    remove(team, "a")
    assert 'value="a" checked' in team.lead.client.get(
        f"/batches/{batch['id']}/"
    ).text or not Task.objects.filter(purpose="rework", based_on__author=team.b.user)
    theirs = Task.objects.filter(purpose="rework", based_on__author=team.a.user)
    team.lead.api.post(
        f"/api/v1/projects/{team.project.pk}/batches/{batch['id']}/confine/",
        {"authors": ["b"]},
        format="json",
    )
    assert not theirs.filter(state="done").exists()


def test_reassign_moves_no_first_opinion_while_only_a_question_is_open(team):
    batch = make(team, 6)
    team.a.post(f"/tasks/{team.a.next()['id']}/question/", {"text": "？"})
    assert (
        team.lead.post(f"batches/{batch['id']}/reassign/", {"to": "b"}, status=409)["code"]
        == "nothing_to_reassign"
    )
    assert "Those that nobody can do" not in team.lead.client.get(f"/batches/{batch['id']}/").text
    said = press(team.lead, f"/batches/{batch['id']}/reassign/", which="tasks:first_opinions", to="b")
    assert "5 tasks were reassigned." in said


def test_a_stored_batch_opens_after_an_option_has_been_removed(team):
    batch = make(team, 2)
    Batch.objects.update(settings={"gone": 1, "max_error_rate": 0.2})
    assert look(team, batch)["state"] == "labelling"
    assert Batch.objects.get().max_error_rate == 0.2
