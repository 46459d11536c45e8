"""Template filters, available in every template."""

import json
from collections.abc import Iterable
from datetime import datetime, timedelta
from typing import Any

from django import template
from django.utils import timezone
from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString
from django.utils.timesince import timesince
from django.utils.translation import gettext as _

from extraction.errors import Refused
from extraction.spans import Example, Span, flatten

register = template.Library()

EXCERPT = 300  # characters of a text in a list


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


def _parts(example: Example, limit: int) -> Iterable[str]:
    at = 0
    for span in flatten(span for span in example.entities if span.start < limit):
        yield example.text[at : span.start]
        yield format_html("<mark>{}<small>{}</small></mark>", example.text[span.start : span.end], span.label)
        at = span.end
    yield example.text[at:limit] + ("…" if len(example.text) > max(at, limit) else "")


@register.filter
def highlighted(example: Example | dict[str, Any], limit: int = EXCERPT) -> SafeString:
    """Show the start of a text with its entities marked. For reading only: offsets never come from HTML."""
    if isinstance(example, dict):  # a record
        example = Example(
            example["text"], [Span(e["start"], e["end"], e["label"]) for e in example["entities"]]
        )
    return format_html_join("", "{}", ((part,) for part in _parts(example, limit)))
