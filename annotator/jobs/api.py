from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.jobs import services
from annotator.jobs.registry import KINDS
from annotator.jobs.selectors import job_for, recent_jobs, show_job
from annotator.projects.access import member_for, require
from annotator.web.api import paged


@api_view(["GET"])
def jobs(request: Request, project_id: int) -> Response:
    return paged(request, recent_jobs(member_for(caller(request), project_id, "lead")), show_job, "-id")


@api_view(["GET"])
def job(request: Request, job_id: int) -> Response:
    return Response(show_job(job_for(caller(request), job_id)[1]))


@api_view(["POST"])
def cancel(request: Request, job_id: int) -> Response:
    member, found = job_for(caller(request), job_id)
    require(member, KINDS[found.kind].permission)
    services.cancel(found)
    return Response(show_job(found))
