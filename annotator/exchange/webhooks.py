"""Webhooks: entries of the audit log, posted with a signature until the receiver takes them."""

import hashlib
import hmac
import re
import secrets
import threading
import time
from collections.abc import Sequence
from datetime import timedelta

import orjson
from django.core.exceptions import PermissionDenied
from django.db import connection
from django.db.models import Max
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.exchange.models import Delivery, Webhook
from annotator.projects import audit
from annotator.projects.access import member_for
from annotator.projects.models import AuditEntry, Member
from extraction.errors import Refused

EVENTS = ("batch.accepted", "batch.returned", "job.finished", "model.promoted", "alert.raised")
WAITS = (10, 60, 300, 1800, 7200, 21600, 86400)  # seconds before each retry
TIMEOUT = 10
_LEASE = timedelta(minutes=2)  # an attempt that is cut off is made again after this
_LATE = timedelta(minutes=10)  # an entry may be committed after one with a higher id

_senders: dict[int, threading.Thread] = {}


def manager(user: User, project_id: int) -> Member:
    """Find the member who may manage a project's webhooks.

    A webhook makes the server call an address, so only a site admin may name one.
    """
    member = member_for(user, project_id, "admin")
    if not user.is_superuser:
        raise PermissionDenied(gettext("Only a site admin can manage webhooks."))
    return member


def add_webhook(member: Member, *, url: str, events: Sequence[str] = EVENTS) -> Webhook:
    """Add a webhook, which hears of events from now on."""
    # Django's validator refuses bare host names.
    if not re.fullmatch(r"https?://[^\s/?#]+\S*", url, re.IGNORECASE):
        raise Refused("bad_url", _("Write an address that starts with http:// or https://.")).at(field="url")
    audit.record(member.project, member.user, "webhook.added")
    last = AuditEntry.objects.aggregate(last=Max("id"))["last"]
    secret = secrets.token_hex(32)
    return Webhook.objects.create(
        project=member.project, url=url, secret=secret, events=list(events), settled=last
    )


def remove_webhook(member: Member, webhook: Webhook) -> None:
    """Remove a webhook with its deliveries."""
    webhook.delete()
    audit.record(member.project, member.user, "webhook.removed")


def queue_deliveries() -> None:
    """Make a delivery for each new event that a webhook wants."""
    now = timezone.now()
    for webhook in Webhook.objects.all():
        entries = AuditEntry.objects.filter(project=webhook.project_id, id__gt=webhook.settled)
        settled = entries.filter(created__lt=now - _LATE).aggregate(last=Max("id"))["last"]
        new = entries.filter(action__in=webhook.events).exclude(pk__in=webhook.deliveries.values("entry"))
        if ids := list(new.order_by("id").values_list("pk", flat=True)):
            Delivery.objects.bulk_create(
                [Delivery(webhook=webhook, entry_id=pk, due=now) for pk in ids], ignore_conflicts=True
            )
        if settled:
            Webhook.objects.filter(pk=webhook.pk).update(settled=settled)


def _post(webhook: Webhook, entry: AuditEntry) -> tuple[bool, str]:
    import requests

    event = {"id": entry.pk, "event": entry.action, "project": entry.project_id, "created": entry.created}
    body, stamp = orjson.dumps(event | {"details": entry.details}), str(int(time.time()))
    signature = hmac.new(webhook.secret.encode(), f"{stamp}.".encode() + body, hashlib.sha256).hexdigest()
    headers = {
        "Content-Type": "application/json",
        "X-Quandian-Event": entry.action,
        "X-Quandian-Timestamp": stamp,
        "X-Quandian-Signature": f"sha256={signature}",
    }
    try:
        # No redirects, since the admin named this address and no other. The answer's body is never read.
        with requests.post(
            webhook.url, body, headers=headers, timeout=TIMEOUT, allow_redirects=False, stream=True
        ) as reply:
            return 200 <= reply.status_code < 300, str(reply.status_code)
    except (requests.RequestException, ValueError) as error:
        return False, type(error).__name__


def send_due(webhook_id: int) -> None:
    """Post a webhook's due deliveries, and plan the retries."""
    due = Delivery.objects.filter(webhook=webhook_id, due__lte=timezone.now())
    for delivery in due.select_related("webhook", "entry").order_by("id")[:100]:
        own = Delivery.objects.filter(pk=delivery.pk)
        if own.filter(due=delivery.due).update(due=timezone.now() + _LEASE, attempts=delivery.attempts + 1):
            delivered, outcome = _post(delivery.webhook, delivery.entry)
            over = delivered or delivery.attempts >= len(WAITS)
            again = None if over else timezone.now() + timedelta(seconds=WAITS[delivery.attempts])
            own.update(delivered=delivered, outcome=outcome, due=again)


def _send_in_thread(webhook_id: int) -> None:
    try:
        send_due(webhook_id)
    finally:
        connection.close()


def deliver() -> None:
    """Send what is due; a step of the tick. Each webhook has a thread, so a slow receiver holds up nothing else."""
    queue_deliveries()
    for pk in Delivery.objects.filter(due__lte=timezone.now()).values_list("webhook", flat=True).distinct():
        if pk not in _senders or not _senders[pk].is_alive():
            _senders[pk] = threading.Thread(target=_send_in_thread, args=[pk], daemon=True)
            _senders[pk].start()
