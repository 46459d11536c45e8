"""Refusals over HTTP."""

from typing import Any

from django.utils.translation import gettext

from extraction.errors import Refused


class Conflict(Refused):
    """The request is sound, but the state of things does not allow it."""


def status_of(error: Refused) -> int:
    return 409 if isinstance(error, Conflict) else 400


def error_body(error: Refused) -> dict[str, Any]:
    """In the reader's language."""
    body: dict[str, Any] = {
        "code": error.code,
        "message": error.explain(gettext),
        "field": error.field,
        "line": error.line,
        "file": error.file,
    }
    body |= {"causes": [error_body(cause) for cause in error.causes]}
    return {name: value for name, value in body.items() if value}
