from typing import Any

from django.conf import settings
from django.http import HttpResponse
from django.middleware.csrf import get_token
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.editor import parked_tasks
from annotator.editor.inputs import SettleInput
from annotator.projects.access import member_for
from annotator.projects.label_outputs import show_label
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.workflow.models import Task

SHOWN = 100  # parked tasks on a page
AROUND = 120  # characters on each side of a question's span


def _ways_on(member: Member) -> dict[str, dict[str, str]]:
    """Where a lead goes from an empty queue, by the code of its cause."""
    pages = {
        "no_documents": ("import", _("Import texts")),
        "no_batch": ("batches", _("Make a batch")),
        "parked": ("questions", _("Look at them")),
    }
    return {
        code: {"url": reverse(page, args=[member.project_id]), "title": title}
        for code, (page, title) in pages.items()
        if member.may("lead")
    }


def annotate(request: SignedIn, project_id: int) -> HttpResponse:
    """Open the editor."""
    member = member_for(request.user, project_id, "label")
    known, options = label_set(member.project), member.project.options
    config = {
        "api": reverse("home") + "api/v1/",
        "project": project_id,
        "user": request.user.pk,
        "solo": member.project.solo,
        "csrf": get_token(request),
        "csrfCookie": settings.CSRF_COOKIE_NAME,
        "login": reverse("login"),
        "questions": reverse("questions", args=[project_id]),
        "documents": reverse("documents", args=[project_id]),
        "waysOn": _ways_on(member),
        "labels": [show_label(label, known) for label in known.active],
        "stamp": str(member.project.stamp),
        "allowOverlaps": options.allow_overlaps,
        "band": [options.band_low, options.band_high],
    }
    return render(request, "editor/annotate.html", {"member": member, "config": config})


def _parked_row(task: Task) -> dict[str, Any]:
    asked = next((each for each in task.questions.all() if each.answerer_id is None), None)
    start, end, text = asked.start if asked else 0, asked.end if asked else 0, task.document.text
    around = [text[max(start - AROUND, 0) : start], text[start:end], text[end : end + 2 * AROUND]]
    return {"task": task, "question": asked, "around": around if parked_tasks.shows_text(task) else None}


def questions(request: SignedIn, project_id: int) -> HttpResponse:
    """List the tasks that wait for a lead."""
    member = member_for(request.user, project_id, "lead")
    rows = [_parked_row(task) for task in parked_tasks.parked(member)[:SHOWN]]
    return render(request, "editor/questions.html", {"member": member, "rows": rows})


@require_POST
def settle(request: SignedIn, project_id: int, task_id: int) -> HttpResponse:
    """Deal with one of those tasks."""
    member = member_for(request.user, project_id, "lead")
    data = SettleInput.read_form(request.POST)
    parked_tasks.settle(get_object_or_404(member.project.tasks, pk=task_id), member, **data)
    return redirect("annotate" if data["action"] == "label" else "questions", project_id)
