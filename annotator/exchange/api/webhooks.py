from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.exchange.models import Delivery, Webhook
from annotator.exchange.outputs import DeliveryJson, WebhookJson
from annotator.exchange.webhooks import EVENTS, add_webhook, manager, remove_webhook
from annotator.web.rest import Input, ListOf, Operation, paged


class WebhookInput(Input):
    url = serializers.CharField(max_length=2000)
    events = serializers.ListField(child=serializers.ChoiceField(EVENTS), required=False, allow_empty=False)


def _show(webhook: Webhook) -> dict[str, Any]:
    return {"id": webhook.pk, "url": webhook.url, "events": webhook.events}


@Operation("GET", ListOf[WebhookJson], paging=True)
@Operation("POST", WebhookJson, takes=WebhookInput, status=201)
@api_view(["GET", "POST"])
def webhooks(request: Request, project_id: int) -> Response:
    """Lists or adds webhooks, for a site admin. A new one's `secret` is shown this once."""
    member = manager(caller(request), project_id)
    if request.method == "GET":
        return paged(request, member.project.webhooks.all(), _show)
    made = add_webhook(member, **WebhookInput.read(request.data))
    return Response(_show(made) | {"secret": made.secret}, 201)


@Operation("DELETE")
@api_view(["DELETE"])
def webhook(request: Request, project_id: int, webhook_id: int) -> Response:
    """Removes a webhook."""
    member = manager(caller(request), project_id)
    remove_webhook(member, get_object_or_404(member.project.webhooks, pk=webhook_id))
    return Response(status=204)


def _show_delivery(delivery: Delivery) -> dict[str, Any]:
    state = {name: getattr(delivery, name) for name in ("attempts", "delivered", "outcome", "due")}
    return {"id": delivery.entry_id, "event": delivery.entry.action} | state


@Operation("GET", ListOf[DeliveryJson], paging=True)
@api_view(["GET"])
def deliveries(request: Request, project_id: int, webhook_id: int) -> Response:
    """Lists a webhook's deliveries, latest first."""
    found = get_object_or_404(manager(caller(request), project_id).project.webhooks, pk=webhook_id)
    return paged(request, found.deliveries.select_related("entry"), _show_delivery, "-id")
