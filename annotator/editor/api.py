from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotator.accounts.authentication import caller
from annotator.editor import context, own_work, parked_tasks, shared_mentions
from annotator.editor.code_search import offer_codes
from annotator.editor.inputs import (
    CodeQuery,
    DraftInput,
    HeardInput,
    KindQuery,
    PrecedentQuery,
    QuestionInput,
    SettleInput,
    SubmitInput,
    WorkQuery,
)
from annotator.editor.outputs import (
    CodeOffers,
    DraftSaved,
    DraftSent,
    Entities,
    OwnWork,
    ParkedTask,
    Precedents,
    QueueProgress,
    Reply,
    TaskJson,
    WorkSent,
)
from annotator.prelabels.attributes import with_attributes
from annotator.projects.access import member_for
from annotator.projects.models import Member
from annotator.web.rest import ListOf, Operation, listed, paged
from annotator.workflow.models import Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.tasks import drafts, opening, submission
from annotator.workflow.tasks.answers import read_answer, read_draft
from annotator.workflow.tasks.queue import has_work, next_task, why_queue_is_empty
from extraction.records import check_meta, dump_span, expect, parse_answer

_EXTRAS = ("wordings", "notes", "hard_case", "confirmed_relations", "suggested_categories")


def _extras(request: Request) -> dict[str, Any]:
    """What a draft keeps and a submit takes, beside the answer."""
    body = expect(request.data, dict, "body")
    return check_meta({name: value for name, value in body.items() if name in _EXTRAS}, "notes")


def _kind(request: Request) -> str:
    return KindQuery.read(request.query_params)["kind"] if "kind" in request.query_params else ""


def _next(member: Member, kind: str, after: Task | None = None) -> dict[str, Any] | None:
    handed = next_task(member, after, kind) if after is None or purpose_of(after).leads_on() else None
    return context.show_task(*handed) if handed else None


@Operation("POST", TaskJson, or_nothing=True)
@api_view(["POST"])
def next_(request: Request, project_id: int) -> Response:
    """Gives the task that you hold, or else a new one; 204 when there is none.

    With `?kind=`, here and on a submit, a skip or a question, tasks of that purpose come first.
    """
    shown = _next(member_for(caller(request), project_id, "label"), _kind(request))
    return Response(shown) if shown else Response(status=204)


@Operation("POST", Reply, takes=WorkSent)
@api_view(["POST"])
def submit(request: Request, task_id: int) -> Response:
    """Takes `entities` and `relations`. With the task's `version`, it is refused if another tab has saved since."""
    member, assignment = submission.assignment_for(caller(request), task_id)
    sent, kind = SubmitInput.read(expect(request.data, dict, "body")), _kind(request)
    answer, covered = read_answer(assignment, request.data, sent.get("covered"))
    writer = drafts.DraftWriter(sent["version"], sent["writer"]) if "version" in sent else None
    submission.submit(member, assignment, answer, _extras(request) | {"covered": covered}, writer)
    shared_mentions.share_wordings(assignment.task, answer, sent["wordings"])
    reply = purpose_of(assignment.task).reply(member, assignment.task, answer)
    return Response(reply | {"next": _next(member, kind, assignment.task)})


@Operation("GET", TaskJson)
@api_view(["GET"])
def task(request: Request, task_id: int) -> Response:
    """Gives a task that was handed to you: with your answer, once you have submitted it."""
    member, assignment = submission.assignment_for(caller(request), task_id)
    if assignment.task.state != Task.State.DONE:
        get_object_or_404(member.project.tasks, pk=task_id, holder=member.user_id)
        return Response(context.show_task(purpose_of(assignment.task).start(assignment.task), assignment))
    get_object_or_404(own_work.submitted(member), pk=task_id)
    return Response(
        context.show_task(purpose_of(assignment.task).start(assignment.task), assignment)
        | own_work.reopened(member, assignment.task)
    )


@Operation("PUT", DraftSaved, takes=DraftSent)
@api_view(["PUT"])
def draft(request: Request, task_id: int) -> Response:
    """Saves `entities` and `relations` without submitting them, and renews the lease."""
    _member, assignment = submission.assignment_for(caller(request), task_id)
    answer, sent = read_draft(assignment, request.data), DraftInput.read(request.data)
    writer = drafts.DraftWriter(sent["version"], sent["writer"])
    return Response({"version": drafts.save_draft(assignment, answer, _extras(request), writer)})


@Operation("POST", Reply)
@api_view(["POST"])
def skip(request: Request, task_id: int) -> Response:
    """Leaves the task to others."""
    member, assignment = submission.assignment_for(caller(request), task_id)
    parked_tasks.skip(assignment)
    return Response({"next": _next(member, _kind(request), assignment.task)})


@Operation("POST", Reply, takes=QuestionInput)
@api_view(["POST"])
def question(request: Request, task_id: int) -> Response:
    """Parks the task until a lead answers."""
    member, assignment = submission.assignment_for(caller(request), task_id)
    parked_tasks.ask(assignment, **QuestionInput.read(request.data))
    return Response({"next": _next(member, _kind(request), assignment.task)})


@Operation("GET", Precedents, takes=PrecedentQuery)
@api_view(["GET"])
def wording(request: Request, task_id: int) -> Response:
    """Says how accepted work labels this wording. Hidden in a blind task."""
    _member, assignment = submission.assignment_for(caller(request), task_id)
    return Response(context.precedents(assignment.task, PrecedentQuery.read(request.query_params)["q"]))


@Operation("POST", Entities, takes=Entities)
@api_view(["POST"])
def values(request: Request, task_id: int) -> Response:
    """Gives these entities back with the attribute values that the rules suggest. A blind task gets none."""
    member, assignment = submission.assignment_for(caller(request), task_id)
    text = assignment.task.document.text
    spans = parse_answer(text, request.data).entities
    if not purpose_of(assignment.task).stands_alone(assignment.task):
        spans = with_attributes(member.project, text, spans)
    return Response({"entities": [dump_span(span) for span in spans]})


@Operation("GET", CodeOffers, takes=CodeQuery)
@api_view(["GET"])
def codes(request: Request, task_id: int) -> Response:
    """Offers codes for an entity: those that match `q`, or without it those that suit the mention."""
    _member, assignment = submission.assignment_for(caller(request), task_id)
    return Response(offer_codes(assignment.task, **CodeQuery.read(request.query_params)))


@Operation("POST", TaskJson)
@api_view(["POST"])
def open_document(request: Request, project_id: int, document_id: int) -> Response:
    """Gives you a task on this document: to label it, to correct it if it is accepted, or else `locked`, to see it."""
    member = member_for(caller(request), project_id, "lead")
    return Response(context.show_task(*opening.open_document(member, document_id)))


@Operation("POST")
@api_view(["POST"])
def undo_correction(request: Request, project_id: int, document_id: int) -> Response:
    """Undoes a lead's correction, if that is the document's latest change."""
    opening.undo_correction(member_for(caller(request), project_id, "lead"), document_id)
    return Response(status=204)


@Operation("POST", takes=HeardInput)
@api_view(["POST"])
def replies_seen(request: Request, project_id: int) -> Response:
    """Notes that you have read the `replies` of your progress, up to the one with the id `last`."""
    parked_tasks.mark_heard(member_for(caller(request), project_id, "label"), **HeardInput.read(request.data))
    return Response(status=204)


@Operation("GET", QueueProgress)
@api_view(["GET"])
def queue(request: Request, project_id: int) -> Response:
    """Your progress, and why there is no task for you if there is none."""
    member = member_for(caller(request), project_id, "label")
    return Response(
        {"empty": None if has_work(member) else vars(why_queue_is_empty(member))} | own_work.progress(member)
    )


@Operation("GET", ListOf[OwnWork], takes=WorkQuery)
@api_view(["GET"])
def work(request: Request, project_id: int) -> Response:
    """Lists the tasks that you have submitted, latest first."""
    member = member_for(caller(request), project_id, "label")
    rows = own_work.find(member, **WorkQuery.read(request.query_params.dict()))
    reply = listed(rows)
    if len(rows) == own_work.PAGE:
        reply.data["next"] = replace_query_param(request.build_absolute_uri(), "before", rows[-1]["id"])
    return reply


def _show_parked(parked: Task) -> dict[str, Any]:
    asked = [
        {"asker": each.asker.username, "start": each.start, "end": each.end, "text": each.text}
        for each in parked.questions.all()
        if each.answerer_id is None
    ]
    text = parked.document.text if parked_tasks.shows_text(parked) else None
    return {"id": parked.pk, "document": {"id": parked.document_id, "text": text}, "questions": asked}


@Operation("GET", ListOf[ParkedTask], paging=True)
@api_view(["GET"])
def questions(request: Request, project_id: int) -> Response:
    """Lists the tasks that wait for a lead: with a question, or skipped."""
    return paged(request, parked_tasks.parked(member_for(caller(request), project_id, "lead")), _show_parked)


@Operation("POST", takes=SettleInput)
@api_view(["POST"])
def settle(request: Request, project_id: int, task_id: int) -> Response:
    """Answers a parked task, makes it your own next task, or excludes its document."""
    member = member_for(caller(request), project_id, "lead")
    parked_tasks.settle(
        get_object_or_404(member.project.tasks, pk=task_id), member, **SettleInput.read(request.data)
    )
    return Response(status=204)
