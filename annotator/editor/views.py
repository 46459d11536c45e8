from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import reverse

from annotator.accounts.models import SignedIn
from annotator.projects.access import member_for
from annotator.projects.api import show_label
from annotator.projects.labels import label_set


def annotate(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "label")
    config = {
        "api": reverse("home") + "api/v1/",
        "project": project_id,
        "csrf": get_token(request),
        "labels": [show_label(label) for label in label_set(member.project).entities],
        "allowOverlaps": member.project.options.allow_overlaps,
    }
    return render(request, "editor/annotate.html", {"member": member, "config": config})
