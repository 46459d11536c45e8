"""The loop around a model, for programs."""

from collections.abc import Callable
from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.jobs.models import Job
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import show_job
from annotator.learning.active import feedback, learning_curve
from annotator.learning.active.backfill import start_backfill
from annotator.learning.active.quick_learner import best_scorer
from annotator.learning.active.span_questions import question_batches, show_questions, start_questions
from annotator.learning.inputs import AimInput, BackfillInput, QuestionsInput
from annotator.learning.models import LabelAim
from annotator.learning.outputs import AimJson, DevRenewed, LearningStatus, QuestionSetJson
from annotator.learning.selectors import latest_fit, serving_model
from annotator.learning.serving import monitors
from annotator.learning.versions.thresholds import set_aim, swept
from annotator.projects.access import member_for
from annotator.web.errors import error_body
from annotator.web.rest import Input, ListOf, Operation, paged
from annotator.workflow.batches import lead_actions
from extraction.errors import Refused


def _start(request: Request, project_id: int, start: Callable[..., Job], shape: type[Input]) -> Response:
    member = member_for(caller(request), project_id, "lead")
    return Response(show_job(start(member, **shape.read(request.data))), 202)


@Operation("POST", JobJson, status=202)
@api_view(["POST"])
def start_feedback(request: Request, project_id: int) -> Response:
    """Starts the job that makes a feedback batch."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_job(feedback.start_feedback(project=member.project, creator=member.user)), 202)


@Operation("POST", DevRenewed)
@api_view(["POST"])
def renew_dev(request: Request, project_id: int) -> Response:
    """Moves feedback's labelled random documents to dev."""
    member = member_for(caller(request), project_id, "admin")
    return Response({"added": feedback.renew_dev(member.project, member.user)})


@Operation("GET", ListOf[QuestionSetJson], paging=True)
@Operation("POST", JobJson, takes=QuestionsInput, status=202)
@api_view(["GET", "POST"])
def question_sets(request: Request, project_id: int) -> Response:
    """One-span questions. A POST starts the job that picks a new set."""
    if request.method == "POST":
        return _start(request, project_id, start_questions, QuestionsInput)
    return paged(
        request, question_batches(member_for(caller(request), project_id, "lead").project), show_questions
    )


@Operation("POST")
@api_view(["POST"])
def cancel_questions(request: Request, project_id: int, set_id: int) -> Response:
    """Cancels a set of questions, if it is still open."""
    member = member_for(caller(request), project_id, "lead")
    if (batch := get_object_or_404(question_batches(member.project), pk=set_id)).is_open:
        lead_actions.cancel(batch, member=member)
    return Response(status=204)


@Operation("POST", JobJson, takes=BackfillInput, status=202)
@api_view(["POST"])
def backfill(request: Request, project_id: int) -> Response:
    """Makes tasks for the labels that older accepted work does not cover."""
    return _start(request, project_id, start_backfill, BackfillInput)


@Operation("POST", JobJson, status=202)
@api_view(["POST"])
def curve(request: Request, project_id: int) -> Response:
    """Starts a job that finds the learning curve, and the gain to expect from 500 more documents."""
    return _start(request, project_id, learning_curve.start_curve, Input)


@Operation("GET", LearningStatus)
@api_view(["GET"])
def learning(request: Request, project_id: int) -> Response:
    """Which model suggests, live scores, effort over time, and the monitors."""
    project = member_for(caller(request), project_id, "lead").project
    best, fit, quick = best_scorer(project), latest_fit(project), None
    if fit:
        quick = {
            name: getattr(fit, name) for name in ("documents", "f1", "rival_f1", "calibrated", "created")
        }
        quick |= {
            name: (stored := getattr(fit, name)) and error_body(Refused.from_json(stored))
            for name in ("error", "no_encoder")
        }
    return Response(
        {
            "suggestions": "rules" if best is None else "quick" if best.quick else "model",
            "quick": quick,
            "live": feedback.live_scores(project),
            "effort": learning_curve.effort(project),
            "alerts": monitors.alerts(project),
            "readings": monitors.readings(project),
        }
    )


@Operation("GET", AimJson)
@Operation("PUT", AimJson, takes=AimInput)
@api_view(["GET", "PUT"])
def aim(request: Request, project_id: int, label_id: int) -> Response:
    """Gives or sets a label's aim.

    It says whether a miss or a false hit costs more, or a precision to hold, and the threshold that follows."""
    project = member_for(caller(request), project_id, "lead").project
    label = get_object_or_404(project.labels, pk=label_id, active=True)
    if request.method == "PUT":
        set_aim(label, **AimInput.read(request.data))
    shown: dict[str, Any] = {"aim": "balanced", "precision": None} | dict(
        LabelAim.objects.filter(label=label).values("aim", "precision").first() or {}
    )
    if version := serving_model(project):
        found = swept(version).get(label.pk)
        shown["threshold"] = found.value if found else version.card["decision"]["threshold"]
        shown |= {"promised": found.promised, "dev": found.tally.to_json()} if found else {}
    return Response(shown)
