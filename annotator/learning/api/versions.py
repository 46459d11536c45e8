"""Model versions, recipes and `predict`."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.http import HttpResponseBase
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.models import Token
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import show_job
from annotator.learning.inputs import (
    CompareInput,
    DownloadInput,
    ErrorsInput,
    PredictInput,
    RecipeInput,
    RetrainInput,
    RollBackInput,
    UploadInput,
)
from annotator.learning.models import ModelVersion
from annotator.learning.outputs import (
    DevError,
    Predicted,
    RecipeChoice,
    SavedRecipeJson,
    VersionInFull,
    VersionJson,
)
from annotator.learning.selectors import version_for
from annotator.learning.serving import prediction
from annotator.learning.training.method_comparison import start_comparison
from annotator.learning.training.recipes import recipe_choices, save_recipe
from annotator.learning.training.retrain import start_retrain
from annotator.learning.versions import archives, promotion
from annotator.learning.versions.archives import zip_response
from annotator.learning.versions.deletion import delete_version
from annotator.learning.versions.dev_errors import dev_errors
from annotator.projects.access import member_for, require
from annotator.web.errors import error_body
from annotator.web.rest import ListOf, Operation, listed, paged
from extraction.records import dump_answer, dump_record, expect
from extraction.spans import Example


def show_version(version: ModelVersion) -> dict[str, Any]:
    """Write a version with its model card."""
    about = {
        "number": version.number,
        "serving": version.serving,
        "snapshot": version.snapshot_id,
        "created": version.created,
        "recipe_name": version.recipe_name,
    }
    return about | {
        name: value for name, value in version.card.items() if name in VersionJson.__annotations__
    }


def _check_borrowing(request: Request, data: dict[str, Any]) -> None:
    if getattr(request.auth, "project_id", None) and data.keys() & {"start_from", "joint"}:
        raise PermissionDenied(_("A token for one project cannot borrow from another."))


@Operation("POST", JobJson, takes=CompareInput, status=202)
@api_view(["POST"])
def compare(request: Request, project_id: int) -> Response:
    """Starts a comparison of methods.

    The job's result has a row for each method and size. To adopt one, save the recipe `{"base": method}` as chosen."""
    member, data = member_for(caller(request), project_id, "admin"), CompareInput.read(request.data)
    _check_borrowing(request, data)
    return Response(show_job(start_comparison(member, **data)), 202)


@Operation("POST", JobJson, takes=RetrainInput, status=202)
@api_view(["POST"])
def retrain(request: Request, project_id: int) -> Response:
    """Starts a retrain."""
    member = member_for(caller(request), project_id, "admin")
    data = RetrainInput.read(request.data)
    _check_borrowing(request, data)
    return Response(show_job(start_retrain(project=member.project, creator=member.user, **data)), 202)


@Operation("GET", ListOf[RecipeChoice])
@Operation("POST", SavedRecipeJson, takes=RecipeInput, status=201)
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


@Operation("DELETE")
@api_view(["DELETE"])
def recipe(request: Request, project_id: int, name: str) -> Response:
    """Deletes a saved recipe."""
    get_object_or_404(member_for(caller(request), project_id, "admin").project.recipes, name=name).delete()
    return Response(status=204)


@Operation("GET", ListOf[VersionJson], paging=True)
@Operation("POST", JobJson, takes=UploadInput, status=202)
@api_view(["GET", "POST"])
def models(request: Request, project_id: int) -> Response:
    """Lists the versions. A POST uploads a model that was trained elsewhere, as a job."""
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


@Operation("GET", VersionInFull)
@Operation("DELETE")
@api_view(["GET", "DELETE"])
def version(request: Request, project_id: int, number: int) -> Response:
    """Gives a version with its report on dev. A DELETE removes one that does not serve, for good."""
    if request.method == "DELETE":
        delete_version(version_for(caller(request), project_id, number, "admin")[1], caller(request))
        return Response(status=204)
    found = version_for(caller(request), project_id, number, "lead")[1]
    return Response(show_version(found) | {"report": found.evaluation.report})


@Operation("GET", ListOf[DevError], takes=ErrorsInput)
@api_view(["GET"])
def errors(request: Request, project_id: int, number: int) -> Response:
    """Lists a version's errors on dev."""
    found = dev_errors(
        version_for(caller(request), project_id, number, "lead")[1],
        limit=2000,
        **ErrorsInput.read(request.query_params),
    )
    return listed(
        [error | {side: dump_record(error[side]) for side in ("right", "predicted")} for error in found]
    )


@Operation("POST", VersionJson)
@api_view(["POST"])
def promote(request: Request, project_id: int, number: int) -> Response:
    """Makes a version serve."""
    member, found = version_for(caller(request), project_id, number, "admin")
    promotion.promote(found, member.user)
    return Response(show_version(found))


@Operation("POST", VersionJson, takes=RollBackInput)
@api_view(["POST"])
def roll_back(request: Request, project_id: int) -> Response:
    """Makes the version that served before serve again."""
    member = member_for(caller(request), project_id, "admin")
    return Response(
        show_version(promotion.roll_back(member.project, member.user, **RollBackInput.read(request.data)))
    )


@Operation("GET", bytes, takes=DownloadInput)
@api_view(["GET"])
def download(request: Request, project_id: int, number: int) -> HttpResponseBase:
    """Gives a version's folder as a ZIP."""
    member, found = version_for(caller(request), project_id, number, "admin")
    return zip_response(found, member.user, onnx=DownloadInput.read(request.query_params)["format"] == "onnx")


def _example(item: Any) -> Example:
    if isinstance(item, dict):
        return Example(expect(item.get("text"), str, "text"), meta=expect(item.get("meta", {}), dict, "meta"))
    return Example(expect(item, str, "texts[]"))


@Operation("POST", Predicted, takes=PredictInput)
@api_view(["POST"])
def predict(request: Request, project_id: int) -> Response:
    """Predicts with the serving model, or with the rules while `model` is null."""
    # Not for annotators: it would show them the suggestions that a blind task hides.
    project = member_for(caller(request), project_id, "lead").project
    data = PredictInput.read(request.data)
    texts = [data["texts"]] if isinstance(data["texts"], str) else expect(data["texts"], list, "texts")
    only_reads = isinstance(request.auth, Token) and request.auth.read_only
    if only_reads and (data["store"] or data["llm"]):
        raise PermissionDenied(
            _("This token may only read, so it can neither store texts nor ask the language model.")
        )
    store = not only_reads if data["store"] is None else data["store"]
    served = prediction.predict(project, list(map(_example, texts)), store=store, use_llm=data["llm"])
    shown: dict[str, Any] = {
        "results": [dump_answer(answer) for answer in served.answers],
        "model": served.version and served.version.number,
    }
    shown["calibrated"] = bool(served.version and served.version.card["calibrated"])
    return Response(shown | ({"llm_error": error_body(served.llm_error)} if served.llm_error else {}))


predict.cls.checks_read_only = True  # type: ignore[attr-defined]  # it is a POST only because texts are long
