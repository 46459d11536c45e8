"""The endpoints that a site admin names, and the one that a project's admin picks."""

import json
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.learning.llm.outputs import EndpointJson
from annotator.learning.models import LlmEndpoint, LlmSetup
from annotator.projects import audit
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from extraction.errors import Refused
from extraction.records import check_meta

MAX_EXTRA = 4000  # characters of JSON
_OURS = ("model", "messages", "stream")


def _server(url: str) -> tuple[str, str | None, int | None]:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname:
            return parts.scheme, parts.hostname, parts.port
    except ValueError:
        pass
    raise Refused("bad_endpoint", _("Give an address that starts with http:// or https://.")).at(field="url")


def _check(endpoint: LlmEndpoint) -> None:
    _server(endpoint.url)
    if not endpoint.model:
        raise Refused("bad_endpoint", _("Give the model's name.")).at(field="model")
    if not (endpoint.key.isascii() and endpoint.key.isprintable()):
        message = _("The key has a character that no key has. Copy it again.")
        raise Refused("bad_endpoint", message).at(field="key")
    extra = endpoint.extra
    if not isinstance(extra, dict) or extra.keys() & _OURS or len(json.dumps(extra)) > MAX_EXTRA:
        message = _("Give a JSON object of at most %(limit)s characters, without %(names)s.")
        raise Refused("bad_endpoint", message, limit=MAX_EXTRA, names=", ".join(_OURS)).at(field="extra")
    check_meta(extra)


@transaction.atomic
def save_endpoint(
    endpoint: LlmEndpoint, actor: User, *, key: str | None = None, **changes: Any
) -> LlmEndpoint:
    """Make or change an endpoint. A key that is not given stays, unless the address now names another server."""
    url = changes.pop("url", endpoint.url).rstrip("/").removesuffix("/chat/completions")
    if key is not None or (endpoint.url and _server(url) != _server(endpoint.url)):
        endpoint.key = key or ""
    for name, value in (changes | {"url": url}).items():
        setattr(endpoint, name, value)
    _check(endpoint)
    endpoint.save()
    audit.record(None, actor, "llm.changed", host=urlsplit(url).hostname, model=endpoint.model)
    return endpoint


@transaction.atomic
def remove_endpoint(endpoint: LlmEndpoint, actor: User) -> None:
    """Remove an endpoint. The projects that used it then use none."""
    audit.record(None, actor, "llm.removed", host=urlsplit(endpoint.url).hostname, model=endpoint.model)
    endpoint.delete()


def show_endpoint(endpoint: LlmEndpoint) -> EndpointJson:
    """Give an endpoint without its key."""
    return {
        "id": endpoint.pk,
        "name": endpoint.name,
        "url": endpoint.url,
        "model": endpoint.model,
        "has_key": bool(endpoint.key),
        "extra": endpoint.extra,
        "daily_requests": endpoint.daily_requests,
        "parallel": endpoint.parallel,
        "texts_per_request": endpoint.texts_per_request,
        "characters_per_request": endpoint.characters_per_request,
    }


def setup_of(project: Project) -> LlmSetup:
    """Give a project's endpoint and instructions, which are empty until someone has set them."""
    return LlmSetup.objects.select_related("endpoint").filter(project=project).first() or LlmSetup(
        project=project
    )


def require_endpoint(project: Project) -> LlmEndpoint:
    """Find the project's language model, or refuse."""
    if endpoint := setup_of(project).endpoint:
        return endpoint
    if LlmEndpoint.objects.exists():
        raise Conflict(
            "llm_off", _("This project uses no language model. One of its admins can pick one, under Models.")
        )
    raise Conflict("llm_off", _("No language model is set up. A site admin can name one."))


@transaction.atomic
def pick_endpoint(member: Member, endpoint_id: int | None) -> None:
    """Let a project send its texts to this endpoint, or to none."""
    endpoint = None if endpoint_id is None else LlmEndpoint.objects.filter(pk=endpoint_id).first()
    if endpoint_id is not None and endpoint is None:
        raise Refused("unknown_endpoint", _("There is no such language model.")).at(field="endpoint")
    LlmSetup.objects.update_or_create(project=member.project, defaults={"endpoint": endpoint})
    audit.record(member.project, member.user, "llm.chosen", model=str(endpoint or ""))


def set_instructions(project: Project, instructions: str) -> None:
    """Keep what a lead tells the language model, beside the labels and the guideline."""
    LlmSetup.objects.update_or_create(
        project=project, defaults={"instructions": instructions.replace("\r\n", "\n")}
    )
