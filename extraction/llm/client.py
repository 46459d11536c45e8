"""One chat request, with limited retries."""

from dataclasses import dataclass
from typing import Any

from extraction.errors import Refused, gettext_noop

_ = gettext_noop
TIMEOUT = (10, 180)  # seconds to connect, and to wait for the reply
MAX_REPLY_TOKENS = 1500


@dataclass(frozen=True)
class Endpoint:
    url: str  # such as http://127.0.0.1:8080/v1
    model: str
    key: str = ""


def complete(endpoint: Endpoint, messages: list[dict[str, str]], schema: dict[str, Any]) -> str | None:
    """Ask a language model. The reply's text; None if it was cut off or has none. A server that fails is refused."""
    import requests
    from requests.adapters import HTTPAdapter
    from urllib3.util import Retry

    retry = Retry(
        total=2,
        read=0,
        backoff_factor=0.5,
        status_forcelist=(408, 409, 429, 500, 502, 503, 504),
        allowed_methods=None,
        retry_after_max=60,
    )
    body = {
        "model": endpoint.model,
        "messages": messages,
        "temperature": 0,
        "max_tokens": MAX_REPLY_TOKENS,
        "response_format": {"type": "json_schema", "json_schema": {"name": "entities", "schema": schema}},
    }
    headers = {"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {}
    try:
        with requests.Session() as http:
            http.mount(endpoint.url, HTTPAdapter(max_retries=retry))
            # No redirects: the text goes only where the site admin said.
            reply = http.post(
                f"{endpoint.url.rstrip('/')}/chat/completions",
                json=body,
                headers=headers,
                timeout=TIMEOUT,
                allow_redirects=False,
            )
        if reply.status_code != requests.codes.ok:
            raise requests.HTTPError(response=reply)
        choice = reply.json()["choices"][0]
        content = choice["message"].get("content")
    except (requests.RequestException, LookupError, TypeError, AttributeError) as error:
        failed = getattr(error, "response", None)
        cause = type(error).__name__ if failed is None else f"HTTP {failed.status_code}"
        message = _(
            "The language model did not answer (%(cause)s). A site admin can check its address, model and key."
        )
        raise Refused("llm_unavailable", message, cause=cause) from error
    return content if isinstance(content, str) and choice.get("finish_reason") != "length" else None
