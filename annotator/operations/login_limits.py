"""Slowing down password guesses. They are counted in the database, which all web servers share."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.core.exceptions import ValidationError
from django.db.models import Count, Q
from django.http import HttpRequest
from django.utils import timezone
from django.utils.translation import gettext as _

from annotator.accounts.models import LoginAttempt, User
from annotator.accounts.services import token_digest
from annotator.projects import audit

MINUTES = 15
# Failures allowed in that time. One stranger cannot lock a person out, nor one person their whole office.
LIMITS = {"pair": 5, "name": 30, "address": 100}


def _address(request: HttpRequest) -> str:
    # Only the last entry is the proxy's own word.
    forwarded = request.headers.get("X-Forwarded-For", "").rpartition(",")[2].strip()
    return str((settings.BEHIND_PROXY and forwarded) or request.META.get("REMOTE_ADDR", ""))[:64]


def forgive(username: str) -> None:
    """Forget a person's failed logins."""
    LoginAttempt.objects.filter(name=token_digest(username)).delete()


@contextmanager
def throttled(request: HttpRequest, username: str) -> Iterator[None]:
    """Limit guesses.

    Around the check of a password, which fails by raising. It is counted first, so parallel guesses count.
    """
    LoginAttempt.objects.filter(created__lt=timezone.now() - timedelta(minutes=MINUTES)).delete()
    attempt = LoginAttempt.objects.create(name=token_digest(username), address=_address(request))
    name, address = Q(name=attempt.name), Q(address=attempt.address)
    counts = LoginAttempt.objects.aggregate(
        by_pair=Count("id", filter=name & address),
        by_name=Count("id", filter=name),
        by_address=Count("id", filter=address),
    )
    if any(counts[f"by_{key}"] > limit for key, limit in LIMITS.items()):
        attempt.delete()
        message = _("Too many wrong passwords. Wait %(minutes)s minutes, or ask a site admin for a link.")
        raise ValidationError(message, "throttled", {"minutes": MINUTES})
    try:
        yield
    except ValidationError:
        # Only as a limit is reached, or refused guesses would fill the log. An unknown name may be a password.
        if any(counts[f"by_{key}"] == limit for key, limit in LIMITS.items()):
            known = {"user": username} if User.objects.filter(username=username).exists() else {}
            audit.record(None, None, "account.throttled", **known, address=attempt.address)
        raise
    LoginAttempt.objects.filter(name & address).delete()
