"""A local stand-in for an OpenAI-compatible server, for tests and benchmarks. It applies a provider's documented rules."""

import json
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Body = dict[str, Any]


def _refusal(provider: str, body: Body) -> str | None:
    kind = body.get("response_format", {}).get("type")
    if provider == "openai-reasoning" and "max_tokens" in body:
        return "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead."
    if provider == "openai-reasoning" and body.get("temperature", 1) != 1:
        return "Unsupported value: 'temperature' does not support 0 with this model."
    if provider == "deepseek" and kind == "json_schema":
        return "This response_format type is unavailable now"
    if provider == "dashscope" and body.get("enable_thinking") is not False:
        return "parameter.enable_thinking must be set to false for non-streaming calls"
    if provider == "plain" and kind:
        return "Unknown field: response_format"
    if kind == "json_object" and "json" not in json.dumps(body["messages"]).lower():
        return "The messages must contain the word 'json'"
    return None


def texts_in(body: Body) -> dict[int, str]:
    """Give a request's texts by their numbers. A text that came alone has the number 0."""
    content = body["messages"][-1]["content"]
    if content.startswith('{"texts"'):
        return {each["id"]: each["text"] for each in json.loads(content)["texts"]}
    return {0: content}


class MockLlm:
    """Gives its `replies` in turn, and then what `answer` says of each text."""

    TOKENS = 100  # that it states for each reply

    def __init__(self, answer: Callable[[str], Body]) -> None:
        self.answer, self.provider, self.url = answer, "", ""
        self.asked: list[Body] = []
        self.keys: list[str | None] = []
        self.replies: list[int | str | tuple[str, str]] = []  # a status, content, or content and why it ended

    def respond(self, body: Body) -> tuple[int, Body]:
        """Give the status and the JSON for a request."""
        self.asked.append(body)
        if refusal := _refusal(self.provider, body):
            return 400, {"error": {"message": refusal}}
        if self.replies:
            reply = self.replies.pop(0)
        else:
            results = [{"id": n} | self.answer(text) for n, text in texts_in(body).items()]
            reply = json.dumps({"results": results} if results[0]["id"] else results[0], ensure_ascii=False)
        if isinstance(reply, int):
            return reply, {"error": {"message": f"Our reason, for {self.keys[-1]}"}}
        content, reason = (reply, "stop") if isinstance(reply, str) else reply
        choice = {"message": {"content": content}, "finish_reason": reason}
        return 200, {"choices": [choice], "usage": {"total_tokens": self.TOKENS}}

    @contextmanager
    def serving(self) -> Iterator[MockLlm]:
        """Listen on a free local port."""
        mock = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                mock.keys.append(self.headers["Authorization"])
                status, reply = mock.respond(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                with suppress(ConnectionError):
                    self.send_response(status)
                    self.end_headers()
                    self.wfile.write(json.dumps(reply).encode())

            def log_message(self, *details: Any) -> None:
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}/v1"
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield self
            finally:
                server.shutdown()
