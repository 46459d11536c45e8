"""Model versions, recipes and `predict`."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.jobs.selectors import show_job
from annotator.learning.inputs import RollBackInput
from annotator.learning.models import ModelVersion
from annotator.learning.serving import prediction
from annotator.learning.training.method_comparison import start_comparison
from annotator.learning.training.recipes import recipe_choices, save_recipe
from annotator.learning.training.retrain import start_retrain
from annotator.learning.versions import archives, promotion
from annotator.learning.versions.evaluation import dev_errors
from annotator.learning.views.versions import ERROR_KINDS, version_for, zip_response
from annotator.projects.access import member_for, require
from annotator.web.api import Input, declare, listed, paged
from annotator.web.errors import error_body
from extraction.models.recipe import DEFAULT_COMPARISON, METHODS
from extraction.records import dump_answer, dump_record, expect
from extraction.spans import Example

JOB = {"id": 1, "state": "queued", "progress": 0.0}
_VERSION = {"number": 1, "serving": True, "labels": ["ORG"], "temperature": 1.8}


class RetrainInput(Input):
    recipe = serializers.JSONField(
        required=False, help_text="A preset's or saved recipe's name, or an object of options."
    )
    seed = serializers.IntegerField(min_value=0, max_value=2**31, required=False)
    start_from = serializers.IntegerField(
        required=False, help_text="A project whose serving model to go on from."
    )
    joint = serializers.IntegerField(required=False, help_text="A project to train together with.")


class CompareInput(Input):
    methods = serializers.ListField(
        child=serializers.ChoiceField(list(METHODS)),
        min_length=1,
        max_length=len(METHODS),
        default=DEFAULT_COMPARISON,
    )
    shots = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=1000),
        min_length=1,
        max_length=10,
        default=[5, 20],
    )
    seeds = serializers.IntegerField(min_value=1, max_value=10, default=3)
    joint = serializers.IntegerField(
        required=False, help_text="The related project, for the methods that borrow."
    )
    seq2seq = serializers.CharField(default="", help_text="The model for the encoder-decoder methods.")


class RecipeInput(Input):
    name = serializers.CharField()
    options = serializers.DictField()
    chosen = serializers.BooleanField(default=False)


class UploadInput(Input):
    file = serializers.FileField(help_text="A ZIP of a model folder.")


class ErrorsInput(Input):
    kind = serializers.ChoiceField(list(ERROR_KINDS), default="")


class PredictInput(Input):
    texts = serializers.JSONField(help_text="One text, or a list of texts or of {text, meta}.")
    store = serializers.BooleanField(
        default=True, help_text="Whether doubtful and random texts may go into the pool."
    )
    llm = serializers.BooleanField(
        default=False, help_text="Whether the language model decides where the model is unsure."
    )


def show_version(version: ModelVersion) -> dict[str, Any]:
    about = {
        "number": version.number,
        "serving": version.serving,
        "snapshot": version.snapshot_id,
        "created": version.created,
    }
    return about | dict(version.card)


def _check_borrowing(request: Request, data: dict[str, Any]) -> None:
    if getattr(request.auth, "project_id", None) and data.keys() & {"start_from", "joint"}:
        raise PermissionDenied(_("A token for one project cannot borrow from another."))


@declare(takes=CompareInput, gives=JOB, status=202)
@api_view(["POST"])
def compare(request: Request, project_id: int) -> Response:
    """The job's result has a row for each method and size. To adopt one, save the recipe `{"base": method}` as chosen."""
    member, data = member_for(caller(request), project_id, "admin"), CompareInput.read(request.data)
    _check_borrowing(request, data)
    return Response(show_job(start_comparison(member, **data)), 202)


@declare(takes=RetrainInput, gives=JOB, status=202)
@api_view(["POST"])
def retrain(request: Request, project_id: int) -> Response:
    member = member_for(caller(request), project_id, "admin")
    data = RetrainInput.read(request.data)
    _check_borrowing(request, data)
    return Response(show_job(start_retrain(project=member.project, creator=member.user, **data)), 202)


@declare(takes=RecipeInput, gives=[{"name": "standard", "minutes": 4}])
@api_view(["GET", "POST"])
def recipes(request: Request, project_id: int) -> Response:
    """Presets and saved recipes, each with an estimate of its time."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return listed(recipe_choices(member.project))
    saved = save_recipe(
        project=require(member, "admin").project, author=member.user, **RecipeInput.read(request.data)
    )
    return Response({"name": saved.name, "options": saved.options, "chosen": saved.chosen}, 201)


@api_view(["DELETE"])
def recipe(request: Request, project_id: int, name: str) -> Response:
    get_object_or_404(member_for(caller(request), project_id, "admin").project.recipes, name=name).delete()
    return Response(status=204)


@declare(takes=UploadInput, gives=[_VERSION])
@api_view(["GET", "POST"])
def models(request: Request, project_id: int) -> Response:
    """A POST uploads a model that was trained elsewhere, as a job."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return paged(request, member.project.model_versions.all(), show_version)
    require(member, "admin")
    return Response(
        show_job(
            archives.start_upload(
                project=member.project, creator=member.user, **UploadInput.read(request.data)
            )
        ),
        202,
    )


@declare(gives=_VERSION)
@api_view(["GET"])
def version(request: Request, project_id: int, number: int) -> Response:
    found = version_for(caller(request), project_id, number, "lead")[1]
    return Response(show_version(found) | {"report": found.evaluation.report})


@declare(takes=ErrorsInput)
@api_view(["GET"])
def errors(request: Request, project_id: int, number: int) -> Response:
    """A version's errors on dev."""
    found = dev_errors(
        version_for(caller(request), project_id, number, "lead")[1],
        limit=2000,
        **ErrorsInput.read(request.query_params),
    )
    return listed(
        [error | {side: dump_record(error[side]) for side in ("right", "predicted")} for error in found]
    )


@declare(gives=_VERSION)
@api_view(["POST"])
def promote(request: Request, project_id: int, number: int) -> Response:
    member, found = version_for(caller(request), project_id, number, "admin")
    promotion.promote(found, member.user)
    return Response(show_version(found))


@declare(gives=_VERSION)
@api_view(["POST"])
def roll_back(request: Request, project_id: int) -> Response:
    member = member_for(caller(request), project_id, "admin")
    return Response(
        show_version(promotion.roll_back(member.project, member.user, **RollBackInput.read(request.data)))
    )


@declare(gives=bytes)
@api_view(["GET"])
def download(request: Request, project_id: int, number: int) -> HttpResponseBase:
    member, found = version_for(caller(request), project_id, number, "admin")
    return zip_response(found, member.user)


def _example(item: Any) -> Example:
    if isinstance(item, dict):
        return Example(expect(item.get("text"), str, "text"), meta=expect(item.get("meta", {}), dict, "meta"))
    return Example(expect(item, str, "texts[]"))


@declare(
    takes=PredictInput, gives={"results": [{"entities": [], "relations": []}], "model": 1, "calibrated": True}
)
@api_view(["POST"])
def predict(request: Request, project_id: int) -> Response:
    """By the serving model, or by the rules while `model` is null."""
    # Not for annotators: it would show them the suggestions that a blind task hides.
    project = member_for(caller(request), project_id, "lead").project
    data = PredictInput.read(request.data)
    texts = [data["texts"]] if isinstance(data["texts"], str) else expect(data["texts"], list, "texts")
    served = prediction.predict(project, list(map(_example, texts)), store=data["store"], use_llm=data["llm"])
    shown: dict[str, Any] = {
        "results": [dump_answer(answer) for answer in served.answers],
        "model": served.version and served.version.number,
    }
    shown["calibrated"] = bool(served.version and served.version.card["calibrated"])
    return Response(shown | ({"llm_error": error_body(served.llm_error)} if served.llm_error else {}))
