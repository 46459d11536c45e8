from django import forms
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.text import format_lazy
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.exchange.webhooks import EVENTS, add_webhook, manager, remove_webhook
from annotator.web.forms import Form

_WHEN = {
    "batch.accepted": _("a batch is accepted"),
    "batch.returned": _("a batch fails its checks and is returned"),
    "job.finished": _("a job ends, such as an import, an export or a retrain"),
    "model.promoted": _("a model version starts to serve"),
    "alert.raised": _("a monitor finds that live text or predictions have drifted"),
}


class WebhookForm(Form):
    url = forms.CharField(label=_("Address"), max_length=2000)
    events = forms.MultipleChoiceField(
        label=_("Events"),
        choices=[(event, format_lazy("{} · {}", event, _WHEN[event])) for event in EVENTS],
        initial=EVENTS,
        widget=forms.CheckboxSelectMultiple,
    )


def webhooks(request: SignedIn, project_id: int) -> HttpResponse:
    """List the webhooks with their deliveries, and add one."""
    member = manager(request.user, project_id)
    form, secret = WebhookForm.of(request), None
    if form.is_valid():
        with form.showing_refusals():
            secret, form = add_webhook(member, **form.cleaned_data).secret, WebhookForm()
    rows = [
        (hook, hook.deliveries.select_related("entry").order_by("-id")[:10])
        for hook in member.project.webhooks.order_by("id")
    ]
    return render(
        request, "exchange/webhooks.html", {"member": member, "form": form, "secret": secret, "rows": rows}
    )


@require_POST
def remove(request: SignedIn, project_id: int, webhook_id: int) -> HttpResponse:
    """Remove a webhook."""
    member = manager(request.user, project_id)
    remove_webhook(member, get_object_or_404(member.project.webhooks, pk=webhook_id))
    return redirect("webhooks", project_id)
