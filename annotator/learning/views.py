from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.jobs.selectors import recent_jobs
from annotator.learning.retraining import start_retrain
from annotator.learning.selectors import newly_accepted
from annotator.projects.access import member_for


def models(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    latest = recent_jobs(member).filter(kind="retrain").first()
    context = {
        "member": member,
        "retrain": latest,
        "feedback": latest and recent_jobs(member).filter(kind="feedback", id__gt=latest.pk).first(),
        "versions": member.project.model_versions.order_by("-number"),
        "new": newly_accepted(member.project),
    }
    return render(request, "learning/models.html", context)


@require_POST
def retrain(request: SignedIn, project_id: int) -> HttpResponse:
    start_retrain(project=member_for(request.user, project_id, "admin").project, creator=request.user)
    return redirect("models", project_id)
