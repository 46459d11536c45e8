from typing import Any

from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.jobs.selectors import show_job
from annotator.learning import serving
from annotator.learning.models import ModelVersion
from annotator.learning.retraining import start_retrain
from annotator.projects.access import member_for
from annotator.web.api import Input, paged
from extraction.records import dump_answer


class RetrainInput(Input):
    recipe = serializers.CharField(required=False)
    seed = serializers.IntegerField(min_value=0, max_value=2**31, default=0)


class PredictInput(Input):
    texts = serializers.ListField(child=serializers.CharField(allow_blank=True, trim_whitespace=False))


def show_version(version: ModelVersion) -> dict[str, Any]:
    return {
        "id": version.pk,
        "number": version.number,
        "serving": version.serving,
        "created": version.created,
    } | dict(version.card)


@api_view(["POST"])
def retrain(request: Request, project_id: int) -> Response:
    member = member_for(caller(request), project_id, "admin")
    return Response(
        show_job(
            start_retrain(project=member.project, creator=member.user, **RetrainInput.read(request.data))
        ),
        202,
    )


@api_view(["GET"])
def models(request: Request, project_id: int) -> Response:
    return paged(
        request, member_for(caller(request), project_id, "lead").project.model_versions.all(), show_version
    )


@api_view(["POST"])
def predict(request: Request, project_id: int) -> Response:
    # Not for annotators: it would show them the suggestions that a blind task hides.
    project = member_for(caller(request), project_id, "lead").project
    answers, version = serving.predict(project, PredictInput.read(request.data)["texts"])
    calibrated = bool(version and version.card["calibrated"])
    return Response(
        {
            "results": [dump_answer(a) for a in answers],
            "model": version and version.number,
            "calibrated": calibrated,
        }
    )
