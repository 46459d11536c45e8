"""Requests to the API: its errors, its pages and its jobs."""

import sys
import time
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter, Retry

Json = dict[str, Any]
_PATIENCE = (10, 600)  # seconds: to connect, and between two parts of an answer
_BAR = 30  # characters


class QuandianError(Exception):
    """The server refused a request, or a job did not end well. `code` is stable, and `details` is the whole error."""

    def __init__(self, details: Mapping[str, Any], status: int | None = None) -> None:
        super().__init__("\n".join(each["message"] for each in [details, *details.get("causes", ())]))
        self.code: str = details["code"]
        self.details, self.status = details, status


def _error_of(reply: requests.Response) -> QuandianError:
    try:
        return QuandianError(reply.json(), reply.status_code)
    except (ValueError, KeyError, TypeError, AttributeError):  # a proxy's page, or another site
        message = f"{reply.url} answered {reply.status_code} {reply.reason}, and not as Quandian's API does."
        return QuandianError({"code": "http_error", "message": message}, reply.status_code)


class Connection:
    def __init__(self, url: str, token: str) -> None:
        self._root = url.rstrip("/").removesuffix("/api/v1") + "/api/v1/"
        self._http = requests.Session()
        self._http.headers["Authorization"] = f"Bearer {token.strip()}"
        # A 503 did nothing, so even a POST may go again. One that broke off may have counted, and does not.
        again = Retry(
            total=6,
            connect=2,
            read=False,
            status_forcelist=[503],
            allowed_methods=None,
            backoff_factor=0.5,
            raise_on_status=False,
        )
        self._http.mount(self._root, HTTPAdapter(max_retries=again))

    def send(self, method: str, path: str, **options: Any) -> requests.Response:
        """Send a request, with the options of `requests`, and raise the server's refusal."""
        reply = self._http.request(
            method, self._root + path, timeout=_PATIENCE, allow_redirects=False, **options
        )
        if reply.status_code >= 300:
            raise _error_of(reply)
        return reply

    def call(self, method: str, path: str, body: Any = None, **params: Any) -> Any:
        """Send JSON, and give the JSON that comes back, or None."""
        reply = self.send(method, path, json=body, params=params)
        return reply.json() if reply.content else None

    def rows(self, path: str, **params: Any) -> Iterator[Json]:
        """Yield every row of a list, page after page."""
        page = self.call("GET", path, **params)
        yield from page["results"]
        while page["next"]:  # only its query: behind a proxy, the server may not know its own address
            page = self.call("GET", f"{path}?{urlsplit(page['next']).query}")
            yield from page["results"]

    def wait(self, job: Json, *, progress: bool = False) -> Json:
        """Wait for a job, and give its result. With `progress`, a bar is drawn on standard error."""
        pause, shown = 0.05, ""
        while job["state"] in ("queued", "running"):
            filled = round(job["progress"] * _BAR)
            doing = "waiting for a worker" if job["no_worker"] else job["stage"] or job["state"]
            line = f"{job['kind']} [{'#' * filled:<{_BAR}}] {job['progress']:4.0%} {doing:<20}"
            if (progress or job["no_worker"]) and line != shown:
                print("\r" + (shown := line), end="", file=sys.stderr, flush=True)
            time.sleep(pause)
            job, pause = self.call("GET", f"jobs/{job['id']}/"), min(1.5 * pause, 2)
        if shown:
            print(f"\r{job['kind']}: {job['state']}".ljust(len(shown) + 1), file=sys.stderr)
        if job["state"] != "done":
            raise QuandianError(
                job["error"] or {"code": job["state"], "message": f"Job {job['id']} was {job['state']}."}
            )
        return dict(job["result"] or {})
