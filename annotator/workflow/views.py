from typing import Any

from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn, User
from annotator.projects.access import member_for
from annotator.projects.models import Member
from annotator.web.forms import Form
from annotator.workflow import transitions
from annotator.workflow.batches import MAX_SIZE, create_batch, pilot_needed
from annotator.workflow.models import Batch
from annotator.workflow.reports import show_batch
from annotator.workflow.staffing import missing_people, waiting


class BatchForm(Form):
    kind = forms.ChoiceField(label=_("Kind"))
    size = forms.IntegerField(label=_("Documents"), min_value=1, max_value=MAX_SIZE, initial=200)

    def __init__(self, *args: Any, member: Member, **options: Any) -> None:
        super().__init__(*args, **options)
        kinds = (
            [Batch.Kind.REGULAR]
            + [Batch.Kind.PILOT] * (not member.project.solo)
            + [Batch.Kind.GOLD] * member.may("admin")
        )
        self.set_choices("kind", [(kind.value, kind.label) for kind in kinds])


def batches(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    needs_pilot = pilot_needed(member.project)
    form = BatchForm.of(request, member=member, initial={"kind": "pilot" if needs_pilot else "regular"})
    if form.is_valid():
        with form.showing_refusals():
            return redirect("batch", create_batch(member, **form.cleaned_data).pk)
    rows = [
        (each, show_batch(each))
        for each in member.project.batches.prefetch_related("verdicts").order_by("-id")
    ]
    return render(
        request,
        "workflow/batches.html",
        {"member": member, "form": form, "rows": rows, "needs_pilot": needs_pilot},
    )


def batch_for(user: User, batch_id: int) -> tuple[Member, Batch]:
    found = get_object_or_404(Batch, pk=batch_id)
    member = member_for(user, found.project_id, "lead")
    found.project = member.project
    return member, found


def batch(request: SignedIn, batch_id: int) -> HttpResponse:
    member, found = batch_for(request.user, batch_id)
    context = {
        "member": member,
        "batch": found,
        "shown": show_batch(found),
        "waiting": waiting(found),
        "needs": missing_people(found),
    }
    return render(request, "workflow/batch.html", context)


@require_POST
def cancel_batch(request: SignedIn, batch_id: int) -> HttpResponse:
    member, found = batch_for(request.user, batch_id)
    transitions.cancel(found, member=member)
    return redirect("batch", batch_id)
