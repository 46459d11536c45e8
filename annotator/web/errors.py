"""Refusals over HTTP."""

import errno
from typing import Any

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext, gettext_noop

from extraction.errors import Refused


class Conflict(Refused):
    """The request is sound, but the state of things does not allow it."""


def outage(error: Exception) -> Refused | None:
    """Give the refusal for a failure that is not the request's fault, and may pass."""
    code = getattr(error.__cause__, "sqlite_errorname", "")
    if code == "SQLITE_FULL" or getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return Refused(
            "disk_full", gettext_noop("The server's disk is full. Ask a site admin, then try again.")
        )
    if isinstance(error, OperationalError | InterfaceError) and code != "SQLITE_ERROR":  # that one is bad SQL
        return Refused("database_unavailable", gettext_noop("The database did not answer. Try again soon."))
    if type(error).__module__.startswith(("botocore.", "boto3.")):
        return Refused("files_unavailable", gettext_noop("The file store did not answer. Try again soon."))
    return None


def status_of(error: Refused) -> int:
    """Give a refusal's HTTP status."""
    return 409 if isinstance(error, Conflict) else 400


def error_body(error: Refused) -> dict[str, Any]:
    """Write a refusal in the reader's language."""
    body: dict[str, Any] = {
        "code": error.code,
        "message": error.explain(gettext),
        "field": error.field,
        "line": error.line,
        "file": error.file,
    }
    body |= {"causes": [error_body(cause) for cause in error.causes]}
    return {name: value for name, value in body.items() if value}
