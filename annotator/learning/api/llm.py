"""The language model, for programs."""

import json
import tempfile

from django.http import FileResponse, HttpResponseBase
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.permissions import require_site_admin
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import show_job
from annotator.learning.llm import endpoints as named
from annotator.learning.llm import inputs, outputs, runs, tries
from annotator.learning.llm.asking import used_today
from annotator.learning.llm.labels import write_labels
from annotator.learning.llm.prompts import prompt_of
from annotator.learning.llm.sample import try_endpoint
from annotator.learning.models import LlmEndpoint
from annotator.projects import audit
from annotator.projects.access import member_for, require
from annotator.web.rest import ListOf, Operation, paged
from extraction.formats import WRITERS
from extraction.formats.losses import describe


@Operation("GET", ListOf[outputs.EndpointJson], paging=True)
@Operation("POST", outputs.EndpointJson, takes=inputs.EndpointInput, status=201)
@api_view(["GET", "POST"])
def endpoints(request: Request) -> Response:
    """Lists the site's language models, or names another."""
    require_site_admin(caller(request))
    if request.method == "POST":
        made = named.save_endpoint(LlmEndpoint(), caller(request), **inputs.EndpointInput.read(request.data))
        return Response(named.show_endpoint(made), 201)
    return paged(request, LlmEndpoint.objects.all(), named.show_endpoint)


@Operation("GET", outputs.EndpointJson)
@Operation("PATCH", outputs.EndpointJson, takes=inputs.EndpointInput)
@Operation("DELETE")
@api_view(["GET", "PATCH", "DELETE"])
def endpoint(request: Request, endpoint_id: int) -> Response:
    """Gives, changes or removes one of the site's language models."""
    require_site_admin(caller(request))
    found = get_object_or_404(LlmEndpoint, pk=endpoint_id)
    if request.method == "DELETE":
        named.remove_endpoint(found, caller(request))
        return Response(status=204)
    if request.method == "PATCH":
        named.save_endpoint(found, caller(request), **inputs.EndpointInput.read(request.data, partial=True))
    return Response(named.show_endpoint(found))


@Operation("POST", outputs.EndpointTested)
@api_view(["POST"])
def endpoint_test(request: Request, endpoint_id: int) -> Response:
    """Sends a language model one made-up sentence, and gives what came back."""
    require_site_admin(caller(request))
    return Response(try_endpoint(get_object_or_404(LlmEndpoint, pk=endpoint_id)))


@Operation("GET", outputs.FirstEndpointJson)
@Operation("PUT", outputs.FirstEndpointJson, takes=inputs.FirstEndpointInput)
@api_view(["GET", "PUT"])
def first_endpoint(request: Request) -> Response:
    """Gives or sets the site's first language model. An empty `url` removes it."""
    require_site_admin(caller(request))
    every = LlmEndpoint.objects.order_by("id")
    if request.method == "PUT":
        values, first = inputs.FirstEndpointInput.read(request.data), every.first()
        if values["url"]:
            named.save_endpoint(first or LlmEndpoint(), caller(request), **values)
        elif first:
            named.remove_endpoint(first, caller(request))
    return Response(every.values("url", "model", "daily_requests").first() or {"url": ""})


@Operation("GET", outputs.LlmSetupJson)
@Operation("PATCH", outputs.LlmSetupJson, takes=inputs.SetupInput)
@api_view(["GET", "PATCH"])
def setup(request: Request, project_id: int) -> Response:
    """Gives or changes which language model the project uses, and its instructions."""
    member = member_for(caller(request), project_id, "lead")
    values = inputs.SetupInput.read(request.data) if request.method == "PATCH" else {}
    if "endpoint" in values:
        named.pick_endpoint(require(member, "admin"), values["endpoint"])
    if "instructions" in values:
        named.set_instructions(member.project, values["instructions"])
    found = named.setup_of(member.project)
    return Response(
        {
            "endpoint": found.endpoint_id,
            "endpoints": list(LlmEndpoint.objects.order_by("id").values("id", "name", "model")),
            "instructions": found.instructions,
            "prompt": prompt_of(member.project).system(),
            "requests_today": used_today(member.project),
        }
    )


@Operation("GET", ListOf[outputs.TryJson], paging=True)
@Operation("POST", JobJson, takes=inputs.TryInput, status=202)
@api_view(["GET", "POST"])
def all_tries(request: Request, project_id: int) -> Response:
    """Lists the tries, newest first. A POST starts one: the language model is scored on labelled documents."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "POST":
        return Response(show_job(tries.start_try(member, **inputs.TryInput.read(request.data))), 202)
    return paged(request, tries.tries_of(member.project), tries.show_try, "-id")


@Operation("GET", outputs.TryInFull)
@api_view(["GET"])
def one_try(request: Request, project_id: int, try_id: int) -> Response:
    """Gives a try, with its answers beside people's."""
    found = get_object_or_404(
        tries.tries_of(member_for(caller(request), project_id, "lead").project), pk=try_id
    )
    return Response({**tries.show_try(found), "answers": tries.answers_of(found)})


@Operation("POST", JobJson, takes=inputs.RunInput, status=202)
@api_view(["POST"])
def run(request: Request, project_id: int) -> Response:
    """Starts the job that asks the language model for suggestions. It skips what it has answered already."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_job(runs.start_run(member, **inputs.RunInput.read(request.data))), 202)


@Operation("GET", bytes, takes=inputs.LabelsInput)
@api_view(["GET"])
def export(request: Request, project_id: int) -> HttpResponseBase:
    """Gives the language model's own labels, unchecked. The header X-Left-Out counts what the format cannot hold."""
    member = member_for(caller(request), project_id, "lead")
    project, format = member.project, inputs.LabelsInput.read(request.query_params)["format"]
    file = tempfile.TemporaryFile()  # noqa: SIM115  # the response closes it
    lost = write_labels(project, format, file)
    file.seek(0)
    audit.record(project, member.user, "export", scope="llm", format=format)
    name = f"{' '.join(project.name.split())}-llm.{WRITERS[format].extension}"
    response = FileResponse(file, as_attachment=True, filename=name, content_type="application/octet-stream")
    response["X-Left-Out"] = json.dumps(describe(lost))
    return response
