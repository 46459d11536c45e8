"""Chat requests to an OpenAI-compatible server, in whichever form that server accepts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from extraction.errors import Refused, gettext_noop

if TYPE_CHECKING:
    from requests import Response

_ = gettext_noop
Messages = list[dict[str, str]]

TIMEOUT = (10, 300)  # seconds to connect, and to wait for the reply
_BUSY = (408, 409, 429, 500, 502, 503, 504)
_ABOUT_THE_REQUEST = (400, 413, 422)
# Where a server's refusal has one of these words, the request is sent again with the change. None drops a field.
_CONCESSIONS: list[tuple[tuple[str, ...], dict[str, Any]]] = [
    (("temperature",), {"temperature": None}),
    (("enable_thinking",), {"enable_thinking": False}),
    (("response_format", "json_schema"), {"response_format": {"type": "json_object"}}),
    (("response_format", "json_object", "json mode"), {"response_format": None}),
]


@dataclass(frozen=True)
class Endpoint:
    url: str  # such as http://127.0.0.1:8080/v1
    model: str
    key: str = field(default="", repr=False)
    extra: Mapping[str, Any] = field(default_factory=dict)  # for the body, over ours. None drops a field


@dataclass(frozen=True)
class Reply:
    content: str
    cut_off: bool = False
    tokens: int = 0  # of the prompt and the reply; their characters, where the server does not say


class Declined(Refused):
    """The server would not take this request, as when a text is too long or filtered. It may take another."""


class Busy(Refused):
    """The server is over its rate limit, failing or out of reach. It may take the same request later."""


def storable(text: str) -> str:
    """Drop from a server's words what a database refuses."""
    return text.replace("\x00", "").encode(errors="replace").decode()


def _reason(response: "Response") -> str:
    """Find the server's own words, wherever this one puts them."""
    try:
        said = response.json()
    except ValueError:
        said = response.content.decode(errors="replace")
    for name in ("error", "detail", "message"):
        if isinstance(said, dict) and said.get(name):
            said = said[name]
    return storable(" ".join(str(said).split())) or response.reason


def _reply(answer: Any, messages: Messages) -> Reply:
    choice = answer["choices"][0]
    content = choice["message"].get("content") or choice["message"].get("refusal") or ""
    if isinstance(content, list):  # in parts, of which some may be reasoning
        content = "".join(part["text"] for part in content if part["type"] == "text")
    tokens = (answer.get("usage") or {}).get("total_tokens")
    if type(tokens) is not int or tokens <= 0:
        tokens = len(content) + sum(len(message["content"]) for message in messages)
    return Reply(storable(content), choice.get("finish_reason") == "length", tokens)


class Chat:
    """Talks to one endpoint, from any number of threads, and remembers the fields that it has refused."""

    def __init__(self, endpoint: Endpoint) -> None:
        self._endpoint, self._conceded = endpoint, frozenset[int]()

    def _changes(self, conceded: frozenset[int]) -> dict[str, Any]:
        return {name: value for at in sorted(conceded) for name, value in _CONCESSIONS[at][1].items()}

    @property
    def changes(self) -> dict[str, Any]:
        """The fields that this server has needed changed."""
        return self._changes(self._conceded)

    def _post(self, body: dict[str, Any]) -> "Response":
        import requests
        from requests.adapters import HTTPAdapter
        from urllib3.util import Retry

        endpoint = self._endpoint
        retry = Retry(
            total=2,
            read=False,
            backoff_factor=0.5,
            status_forcelist=_BUSY,
            allowed_methods=None,
            retry_after_max=60,
            raise_on_status=False,
        )
        try:
            with requests.Session() as http:
                for scheme in ("http://", "https://"):
                    http.mount(scheme, HTTPAdapter(max_retries=retry))
                return http.post(
                    f"{endpoint.url.rstrip('/')}/chat/completions",
                    json={name: value for name, value in body.items() if value is not None},
                    headers={"Authorization": f"Bearer {endpoint.key}"} if endpoint.key else {},
                    timeout=TIMEOUT,
                    allow_redirects=False,  # the text goes only where the site admin said
                )
        except requests.ReadTimeout as error:
            raise too_slow(TIMEOUT[1]) from error
        except (requests.RequestException, ValueError) as error:
            message = _(
                "The language model could not be reached (%(cause)s). A site admin can test its address."
            )
            raise Busy("llm_unavailable", message, cause=type(error).__name__) from error

    def _failure(self, response: "Response") -> Refused:
        reason, key = _reason(response), self._endpoint.key
        status = response.status_code
        kind = Declined if status in _ABOUT_THE_REQUEST else Busy if status in _BUSY else Refused
        return kind(
            "llm_unavailable",
            _("The language model's server gave no answer, but HTTP %(status)s: %(reason)s"),
            status=status,
            reason=(reason.replace(key, "…") if key else reason)[:400],
        )

    def complete(self, messages: Messages, schema: dict[str, Any]) -> Reply:
        """Ask for a reply that follows a JSON schema, or refuse with the server's reason.

        No cap on the reply is sent: reasoning would use it up, and providers differ on its name.
        """
        usual = {
            "model": self._endpoint.model,
            "messages": messages,
            "temperature": 0,
            "response_format": {"type": "json_schema", "json_schema": {"name": "answer", "schema": schema}},
        }
        conceded = self._conceded
        while True:
            response = self._post(usual | self._changes(conceded) | dict(self._endpoint.extra))
            if response.status_code not in _ABOUT_THE_REQUEST:
                break
            reason = _reason(response).lower()
            fitting = (
                at for at, (words, _change) in enumerate(_CONCESSIONS) if any(w in reason for w in words)
            )
            if (concession := next((at for at in fitting if at not in conceded), None)) is None:
                break
            conceded |= {concession}
        if response.status_code != 200:
            raise self._failure(response)
        try:
            reply = _reply(response.json(), messages)
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise self._failure(response) from error
        self._conceded |= conceded
        return reply


def too_slow(seconds: float) -> Refused:
    """Make the refusal for a server that kept us waiting."""
    message = _("The language model did not answer in %(seconds)s seconds.")
    return Refused("llm_unavailable", message, seconds=seconds)
