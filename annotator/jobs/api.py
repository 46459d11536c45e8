from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.jobs import services
from annotator.jobs.outputs import JobJson
from annotator.jobs.registry import KINDS
from annotator.jobs.selectors import job_for, recent_jobs, show_job
from annotator.projects.access import member_for, require
from annotator.web.rest import ListOf, Operation, paged


@Operation("GET", ListOf[JobJson], paging=True)
@api_view(["GET"])
def jobs(request: Request, project_id: int) -> Response:
    """Lists a project's jobs, latest first."""
    return paged(request, recent_jobs(member_for(caller(request), project_id, "lead")), show_job, "-id")


@Operation("GET", JobJson)
@api_view(["GET"])
def job(request: Request, job_id: int) -> Response:
    """Gives a job's state, progress and result."""
    return Response(show_job(job_for(caller(request), job_id)[1]))


@Operation("POST", JobJson)
@api_view(["POST"])
def cancel(request: Request, job_id: int) -> Response:
    """Cancels a job that has not ended."""
    member, found = job_for(caller(request), job_id)
    require(member, KINDS[found.kind].permission)
    services.cancel(found)
    return Response(show_job(found))
