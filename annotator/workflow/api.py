from functools import partial

from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.web.rest import ListOf, Operation, paged
from annotator.workflow.batches import imported, lead_actions, pilots, reports
from annotator.workflow.batches.create import create_batches
from annotator.workflow.batches.reports import show_batch
from annotator.workflow.corrections import appeals
from annotator.workflow.excerpts import with_shared_documents
from annotator.workflow.inputs import (
    AuthorQuery,
    BatchInput,
    ConfineInput,
    DueInput,
    ReasonInput,
    ReassignInput,
    RulingInput,
    SizeInput,
)
from annotator.workflow.models import Batch, Task
from annotator.workflow.outputs import (
    BatchInFull,
    BatchJson,
    CorrectionJson,
    NewBatches,
    Odds,
    PilotStatus,
    SubmittedWork,
)
from annotator.workflow.tasks.eligibility import missing_people
from extraction.records import check_meta, dump_answer


def _batch_for(request: Request, project_id: int, batch_id: int) -> tuple[Member, Batch]:
    member = member_for(caller(request), project_id, "lead")
    return member, get_object_or_404(member.project.batches, pk=batch_id)


def _in_full(found: Batch) -> Response:
    found.refresh_from_db()
    more = {"needs": missing_people(found), "self_adjudicated": reports.self_adjudicated(found)}
    return Response(show_batch(found) | more)


@Operation("GET", ListOf[BatchJson], paging=True)
@Operation("POST", NewBatches, takes=BatchInput, status=201)
@api_view(["GET", "POST"])
def batches(request: Request, project_id: int) -> Response:
    """Lists or makes batches.

    Each of `people` gets a regular batch (the first is the answer, the rest are in `also`), or all label one."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return paged(request, member.project.batches.all(), dict, keep=reports.show_batches)
    data = BatchInput.read(request.data)
    check_meta(data["where"])
    first, *others = map(show_batch, create_batches(member, **data))
    return Response(first | {"also": others}, 201)


@Operation("GET", BatchInFull)
@Operation("PATCH", BatchInFull, takes=DueInput)
@api_view(["GET", "PATCH"])
def batch(request: Request, project_id: int, batch_id: int) -> Response:
    """Gives a batch with its verdicts and whom it needs, or sets its due date."""
    member, found = _batch_for(request, project_id, batch_id)
    if request.method == "PATCH":
        lead_actions.set_due(found, member=member, **DueInput.read(request.data))
    return _in_full(found)


@Operation("POST", BatchInFull)
@api_view(["POST"])
def cancel_batch(request: Request, project_id: int, batch_id: int) -> Response:
    """Cancels an open batch."""
    member, found = _batch_for(request, project_id, batch_id)
    lead_actions.cancel(found, member=member)
    return _in_full(found)


@Operation("POST", BatchInFull, takes=ReasonInput)
@api_view(["POST"])
def override(request: Request, project_id: int, batch_id: int) -> Response:
    """Accepts a returned batch as it stands."""
    member, found = _batch_for(request, project_id, batch_id)
    lead_actions.override(found, member=member, **ReasonInput.read(request.data))
    return _in_full(found)


@Operation("POST", BatchInFull, takes=ReassignInput)
@api_view(["POST"])
def reassign(request: Request, project_id: int, batch_id: int) -> Response:
    """Moves the tasks kept for `away_from`; without it, those that `tasks` names."""
    member, found = _batch_for(request, project_id, batch_id)
    lead_actions.reassign(found, member=member, **ReassignInput.read(request.data))
    return _in_full(found)


@Operation("POST", BatchInFull, takes=ConfineInput)
@api_view(["POST"])
def confine(request: Request, project_id: int, batch_id: int) -> Response:
    """Confines the rework to `authors`, by default those whose own error rate was over the bar."""
    member, found = _batch_for(request, project_id, batch_id)
    authors = ConfineInput.read(request.data).get("authors") or lead_actions.authors_at_fault(found)
    lead_actions.confine_rework(found, member=member, authors=authors)
    return _in_full(found)


@Operation("GET", ListOf[SubmittedWork], takes=AuthorQuery, paging=True)
@api_view(["GET"])
def work(request: Request, project_id: int, batch_id: int) -> Response:
    """Lists what has been submitted in a batch, by everyone or by `?author=`."""
    member, found = _batch_for(request, project_id, batch_id)
    labels = label_set(member.project)

    def show(task: Task) -> dict[str, object]:
        assert task.annotation is not None
        document = {"id": task.document_id, "text": task.document.text}
        shown = {"author": task.holder and task.holder.username, "document": document}
        return shown | dump_answer(task.annotation.answer(labels))

    return paged(
        request,
        reports.submitted_work(member, found, **AuthorQuery.read(request.query_params)),
        show,
        keep=partial(reports.shown_to, member),
    )


@Operation("GET", Odds, takes=SizeInput)
@api_view(["GET"])
def odds(request: Request, project_id: int) -> Response:
    """Gives the chance that a batch of this size passes its spot check, at several true error rates."""
    project = member_for(caller(request), project_id, "lead").project
    return Response(reports.odds(project, **SizeInput.read(request.query_params)))


@Operation("GET", PilotStatus)
@api_view(["GET"])
def pilot(request: Request, project_id: int) -> Response:
    """Gives the pilots' conclusions, and whether regular batches are open."""
    return Response(pilots.pilot_status(member_for(caller(request), project_id, "lead").project))


@Operation("POST", PilotStatus, takes=ReasonInput)
@api_view(["POST"])
def waive_pilot(request: Request, project_id: int) -> Response:
    """Opens regular batches without a pilot."""
    member = member_for(caller(request), project_id, "lead")
    pilots.waive_pilot(member, **ReasonInput.read(request.data))
    return Response(pilots.pilot_status(member.project))


@Operation("POST", BatchJson, takes=SizeInput, status=201)
@api_view(["POST"])
def adjudicate_imported(request: Request, project_id: int) -> Response:
    """Makes a batch of the documents on which imported opinions differ."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_batch(imported.adjudicate_imported(member, **SizeInput.read(request.data))), 201)


@Operation("GET", ListOf[CorrectionJson], paging=True)
@api_view(["GET"])
def corrections(request: Request, project_id: int) -> Response:
    """Lists what spot checks corrected: everyone's work for a lead, your own otherwise."""
    member = member_for(caller(request), project_id, "label")
    return paged(
        request,
        with_shared_documents(appeals.corrections_for(member)),
        lambda row: appeals.show_correction(member.project, row),
        "-id",
    )


@Operation("POST", takes=ReasonInput)
@api_view(["POST"])
def appeal(request: Request, project_id: int, correction_id: int) -> Response:
    """Appeals against a correction of your own work."""
    member = member_for(caller(request), project_id, "label")
    found = get_object_or_404(appeals.corrections_for(member), pk=correction_id)
    appeals.appeal(member, found, **ReasonInput.read(request.data))
    return Response(status=204)


@Operation("POST", takes=RulingInput)
@api_view(["POST"])
def rule(request: Request, project_id: int, correction_id: int) -> Response:
    """Decides an appeal."""
    member = member_for(caller(request), project_id, "lead")
    found = get_object_or_404(appeals.corrections_for(member), pk=correction_id)
    appeals.rule(member, found, **RulingInput.read(request.data))
    return Response(status=204)
