from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.jobs import services
from annotator.jobs.registry import KINDS
from annotator.jobs.selectors import job_for
from annotator.projects.access import require


def job(request: SignedIn, job_id: int) -> HttpResponse:
    """Show a job's progress and result."""
    member, found = job_for(request.user, job_id)
    return render(request, "jobs/job.html", {"member": member, "job": found})


@require_POST
def cancel(request: SignedIn, job_id: int) -> HttpResponse:
    """Cancel a job."""
    member, found = job_for(request.user, job_id)
    require(member, KINDS[found.kind].permission)
    services.cancel(found)
    return redirect("job", job_id)
