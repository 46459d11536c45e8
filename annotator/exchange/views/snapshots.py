from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import SignedIn
from annotator.corpus.models import Document
from annotator.exchange.forms import SnapshotForm
from annotator.exchange.snapshots.create import create_snapshot
from annotator.exchange.snapshots.diff import compare
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for
from annotator.web.forms import Form

_CHANGES = {
    "added": _("Added"),
    "removed": _("Removed"),
    "changed": _("Labelled differently"),
    "moved": _("In another split"),
}


class AgainstForm(Form):
    against = forms.IntegerField(min_value=1, max_value=2**31 - 1)


def snapshots(request: SignedIn, project_id: int) -> HttpResponse:
    """List the snapshots, and freeze a new one."""
    member = member_for(request.user, project_id, "lead")
    form = SnapshotForm.of(request)
    form.fit(member.project)
    if form.is_valid():
        with form.showing_refusals():
            return redirect("job", enqueue(create_snapshot(member, **form.options())).pk)
    frozen = member.project.numbered_snapshots.order_by("-number")
    return render(request, "exchange/snapshots.html", {"member": member, "form": form, "snapshots": frozen})


def snapshot(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    """Show a snapshot's data card, and how it differs from another."""
    member = member_for(request.user, project_id, "lead")
    frozen = member.project.numbered_snapshots
    found, comparison = get_object_or_404(frozen, number=number), None
    if request.GET.get("against"):
        against = AgainstForm(request.GET).valid_data()["against"]
        comparison = compare(get_object_or_404(frozen, number=against), found)
    context = {
        "member": member,
        "snapshot": found,
        "card": found.card,
        "reviews": [(Document.Review(review).label, count) for review, count in found.card["review"].items()],
        "others": frozen.exclude(pk=found.pk).order_by("-number").values_list("number", flat=True),
        "comparison": comparison,
        "changes": [(title, comparison[kind]) for kind, title in _CHANGES.items()] if comparison else (),
    }
    return render(request, "exchange/snapshot.html", context)
