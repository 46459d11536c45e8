"""What can be done with a selection of documents. It travels in the address."""

from django import forms
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import SignedIn
from annotator.actions.documents import selection_for
from annotator.corpus.models import Document
from annotator.corpus.search.inputs import SelectionInput
from annotator.corpus.search.selection import selected
from annotator.exchange.deletion import create_deletion, what_goes
from annotator.exchange.exports import create_export
from annotator.exchange.forms import ExportForm
from annotator.exchange.selection_batches import batch_of, batchable
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for
from annotator.web.forms import Form
from extraction.formats import WRITERS


class DeletionForm(Form):
    confirm = forms.IntegerField()


def export(request: SignedIn, project_id: int) -> HttpResponse:
    """Ask for a scope and a format, and start the export."""
    member = member_for(request.user, project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.GET))
    counts = {}
    if narrowed := any(vars(selection).values()):
        chosen = selected(member.project, selection)
        counts = {"count": chosen.count(), "accepted": chosen.filter(status=Document.Status.ACCEPTED).count()}
    # With nothing accepted, that scope would give an empty file.
    form = ExportForm.of(request, initial={"scope": "all" if counts.get("accepted") == 0 else "accepted"})
    scopes = [("accepted", _("Accepted work")), ("all", _("Everything, with each author's answer"))]
    if member.may("admin") and not narrowed:
        scopes.append(("gold", _("The gold set (this is logged)")))
    form.fit(member.project)
    form.set_choices("scope", scopes)
    form.set_choices("format", [(name, gettext(found.title)) for name, found in WRITERS.items()])
    if form.is_valid():
        return redirect(
            "job",
            enqueue(create_export(member, selection=selection, **form.options())).pk,
        )
    return render(request, "exchange/export.html", {"member": member, "form": form, **counts})


def delete(request: SignedIn, project_id: int) -> HttpResponse:
    """Say what deleting a selection takes, and start that once confirmed."""
    member = member_for(request.user, project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.GET))
    if request.method == "POST":
        confirmed = DeletionForm.of(request).valid_data()
        return redirect("job", enqueue(create_deletion(member, selection, **confirmed)).pk)
    return render(request, "exchange/delete.html", {"member": member, **what_goes(member.project, selection)})


def batch(request: SignedIn, project_id: int) -> HttpResponse:
    """Make a batch of a selection, once confirmed."""
    member = member_for(request.user, project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.GET))
    if request.method == "POST":
        return redirect("batch", batch_of(member, selection).pk)
    return render(
        request,
        "exchange/batch.html",
        {"member": member, "count": batchable(member.project, selection).count()},
    )
