"""Logs as lines of JSON, with no document text and no secret.

Both can hide in an exception's message, in an address, or in whatever a library quotes. So a line holds only
what is known to be safe: where it came from, a message's fixed words, numbers, and the types of errors.
"""

import json
import logging
import re
import traceback
from datetime import UTC, datetime
from typing import Any

_FIXED_WORDS = ("annotator.", "django.", "celery.", "kombu.", "gunicorn.")  # the others may quote a file
# Django's own messages quote the request.
_REFUSED = {
    "DisallowedHost": "A request named a host that is in neither QUANDIAN_URL nor QUANDIAN_HOSTS",
    "csrf": "A request failed its CSRF check. If all do, set QUANDIAN_URL to the address that people type",
}
_SECRETS = re.compile(r"qd_[\w-]+|(?<=://)[^/\s]+(?=@)|(?<=/password/)\S+|(?<=/setup/)\S+|(?<=\?)\S+")


def _safe(value: Any) -> Any:
    if isinstance(value, BaseException):
        return type(value).__name__
    return value if isinstance(value, int | float) else "…"


def _message(record: logging.LogRecord) -> str:
    if record.name.startswith("annotator."):
        return record.getMessage()
    if record.name.startswith("django.security."):
        return _REFUSED.get(record.name.rpartition(".")[2], "A malformed or suspicious request was refused")
    if not record.name.startswith(_FIXED_WORDS):
        return ""
    template, values = (
        str(_safe(record.msg) if isinstance(record.msg, BaseException) else record.msg),
        record.args,
    )
    if isinstance(values, tuple):
        return template % tuple(map(_safe, values)) if values else template
    return template % {name: _safe(value) for name, value in values.items()} if values else template


def _errors(error: BaseException | None) -> list[dict[str, Any]]:
    """It and its causes, each with the system's or the database's code if it has one."""
    found: list[dict[str, Any]] = []
    while error and len(found) < 5:
        codes = (getattr(error, name, None) for name in ("errno", "sqlstate", "sqlite_errorname"))
        stack = [
            f"{f.f_code.co_filename}:{line} {f.f_code.co_name}"
            for f, line in traceback.walk_tb(error.__traceback__)
        ]
        found.append({"type": type(error).__name__, "code": next(filter(None, codes), None), "stack": stack})
        error = error.__cause__ or error.__context__
    return found


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        """Write a log record as one line of JSON."""
        try:
            message = _SECRETS.sub("…", _message(record))
        except TypeError, ValueError, KeyError:  # logging's own report would print the values
            message = ""
        line: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname,
            "logger": record.name,
            "process": record.process,
            "at": f"{record.module}:{record.lineno}",
            "message": message,
        }
        if match := getattr(request := getattr(record, "request", None), "resolver_match", None):
            line |= {"method": getattr(request, "method", None), "route": match.route}
        if record.exc_info:
            line["errors"] = _errors(record.exc_info[1])
        return json.dumps(line, ensure_ascii=False, default=str)
