"""Template filters, available in every template."""

import json
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

from django import template
from django.utils import timezone
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from annotator.web.marks import css_class, marked_html
from extraction.errors import Refused
from extraction.records import dump_answer
from extraction.spans import Example

register = template.Library()

EXCERPT = 300  # characters of a text in a list


@register.filter
def is_local(url: str) -> bool:
    """Say whether an address leads to whichever computer opens it."""
    return urlsplit(url).hostname in ("127.0.0.1", "localhost", "::1")


@register.filter
def percent(share: float | str | None, digits: int = 1) -> str:
    """Write a share as a percentage, or a dash."""
    return "–" if share in (None, "") else f"{share:.{digits}%}"


@register.filter
def ratio(value: float | str | None) -> str:
    """Write a score with three decimals, or a dash."""
    return "–" if value in (None, "") else f"{value:.3f}"


@register.filter
def ago(moment: datetime) -> str:
    """Say how long ago something was, which is right in every time zone."""
    if timezone.now() - moment < timedelta(minutes=1):
        return _("just now")
    return _("%(time)s ago") % {"time": timesince(moment, depth=1)}


@register.filter
def refusal(stored: dict[str, Any]) -> str:
    """Write a refusal that a job kept in its result, in the reader's language."""
    return Refused.from_json(stored).explain(_)


@register.filter
def as_json(value: Any) -> str:
    """Write a value for a data- attribute; the template escapes it."""
    return json.dumps(value)


@register.filter
def in_ten(share: float) -> int:
    """Round a share to so many in ten."""
    return round(10 * share)


@register.filter
def label_class(name: str) -> str:
    """Name the CSS class that gives an element a label's colour."""
    return css_class(name)


@register.filter
def highlighted(example: Example | dict[str, Any], limit: int = EXCERPT) -> SafeString:
    """Show the start of an example or a record, with its entities and categories."""
    record = example if isinstance(example, dict) else dump_answer(example.answer) | {"text": example.text}
    return marked_html(record, limit)
