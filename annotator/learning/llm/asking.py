"""Asking a project's language model: several requests at once, cached, and within the budgets."""

import hashlib
import json
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property, lru_cache, partial

from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.learning.llm.endpoints import require_endpoint
from annotator.learning.llm.prompts import examples_for, prompt_of, prompt_row
from annotator.learning.models import LlmEndpoint, LlmRequest, LlmTry
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from extraction.errors import Refused
from extraction.llm.client import Busy, Chat, Declined, Endpoint, Reply, too_slow
from extraction.llm.precision import with_precision
from extraction.llm.prompt import Prompt
from extraction.llm.suggester import Question, Suggester
from extraction.spans import Answer, Example

CACHED = timedelta(days=30)
GIVE_UP = 20  # new requests in a row with no usable reply
PAUSES = (5, 15, 40, 60, 120)  # seconds, for a server that turns busy. Rate limits are mostly by the minute
WEB_SECONDS = 60  # that a web request waits
_web_threads = threading.BoundedSemaphore(2)  # of a web process's four, so that the site goes on answering


class OverBudget(Conflict):
    """The day's requests, or a run's tokens, are used up."""


def used_today(project: Project) -> int:
    """Count a project's requests in the last 24 hours."""
    return LlmRequest.objects.filter(project=project, created__gt=timezone.now() - timedelta(days=1)).count()


@lru_cache(maxsize=32)
def _chat(url: str, model: str, key: str, extra: str) -> Chat:
    return Chat(Endpoint(url, model, key, json.loads(extra)))


def chat_with(endpoint: LlmEndpoint) -> Chat:
    """Give this process's client for an endpoint, which knows the fields that the server has refused."""
    return _chat(endpoint.url, endpoint.model, endpoint.key, json.dumps(endpoint.extra))


def in_background(send: Callable[[], Reply]) -> Future[Reply]:
    """Send a request from a thread that nobody has to wait for, not even a worker that is stopping."""
    future = Future[Reply]()

    def run() -> None:
        try:
            future.set_result(send())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future


@contextmanager
def while_the_site_answers() -> Iterator[Callable[[], None]]:
    """Let a web request wait for a language model. Gives the function that refuses once its time is up."""
    if not _web_threads.acquire(blocking=False):
        raise Conflict("llm_busy", _("Other calls are still waiting for the language model. Try again soon."))
    deadline = time.monotonic() + WEB_SECONDS

    def check_time() -> None:
        if time.monotonic() > deadline:
            raise too_slow(WEB_SECONDS)

    try:
        yield check_time
    finally:
        _web_threads.release()


def unusable(reply: Reply) -> Refused:
    """Say why a reply could not be used."""
    if reply.cut_off:
        message = _(
            "The language model's reply was cut off. A site admin can allow it more tokens, or turn off its reasoning."
        )
        return Refused("llm_unusable", message)
    message = _("The language model did not reply with the JSON that it was asked for, but with: %(reply)s")
    return Refused("llm_unusable", message, reply=reply.content[:200] or "–")


@dataclass(frozen=True)
class _Sent:
    question: Question
    request: int
    characters: int
    failed_before: bool


class LlmClient:
    """Callers pass only text that may be sent. The database is used from the caller's thread alone."""

    def __init__(
        self,
        project: Project,
        pulse: Callable[[], None],
        *,
        remember: bool = True,
        max_tokens: int | None = None,
    ) -> None:
        """`pulse` is called often while it waits, and may raise to end the wait."""
        self.project, self.endpoint = project, require_endpoint(project)
        self._pulse, self._remember, self._max_tokens = pulse, remember, max_tokens
        self.used = Counter(requests=0, tokens=0, cached=0)
        self.problem: Refused | None = None  # why the latest failed text did
        self._failures = 0
        self._dearest = 0  # the most tokens that a request has taken
        self._pauses: Iterator[float] = iter(())  # none for a server that has not answered yet
        self._paused_until = 0.0

    @cached_property
    def examples(self) -> dict[int, Example]:
        return examples_for(self.project)

    def _scores(self, prompt: Prompt) -> Mapping[str, object]:
        """Those of the latest try of this prompt, or else of this model."""
        tries = (
            LlmTry.objects.filter(prompt__project=self.project)
            .order_by("id")
            .values_list("scores", flat=True)
        )
        digest = prompt_row(self.project, self.endpoint, prompt).digest
        return (
            tries.filter(prompt__digest=digest).last()
            or tries.filter(prompt__model=self.endpoint.model).last()
            or {}
        )

    def _check_budgets(self, characters: list[int]) -> None:
        """Refuse unless requests of these lengths, which are under way or next, are likely to fit."""
        if used_today(self.project) >= self.endpoint.daily_requests:
            message = _("This project has used its %(count)s requests a day to the language model.")
            raise OverBudget("llm_budget", message, count=self.endpoint.daily_requests)
        usual = self._dearest or self.used["tokens"] // max(self.used["requests"], 1)
        likely = usual * len(characters) or sum(characters)
        if self._max_tokens is not None and self.used["tokens"] + likely > self._max_tokens:
            message = _("Another request would not fit the budget of %(count)s tokens.")
            raise OverBudget("llm_budget", message, count=self._max_tokens)

    def _send_next(self, prompt: Prompt, work: Suggester, sent: dict[Future[Reply], _Sent]) -> None:
        endpoint, question = self.endpoint, work.waiting[0]
        messages = work.messages(question)
        asked = json.dumps([endpoint.url, endpoint.model, endpoint.extra, messages])
        digest = hashlib.sha256(asked.encode()).hexdigest()
        same = LlmRequest.objects.filter(
            project=self.project, digest=digest, created__gt=timezone.now() - CACHED
        )
        earlier = list(same.values_list("reply", flat=True))
        if cached := next(filter(None, earlier), None):
            work.take(work.waiting.popleft(), cached)
            self.used["cached"] += 1
            return
        characters = sum(len(message["content"]) for message in messages)
        self._check_budgets([characters, *(each.characters for each in sent.values())])
        if require_endpoint(self.project).pk != endpoint.pk:
            raise Conflict("llm_changed", _("The project now uses another language model."))
        request = LlmRequest.objects.create(project=self.project, digest=digest)
        send = partial(chat_with(endpoint).complete, messages, prompt.schema(len(question.parts)))
        sent[in_background(send)] = _Sent(work.waiting.popleft(), request.pk, characters, bool(earlier))
        self.used["requests"] += 1

    def _is_paused(self) -> bool:
        return time.monotonic() < self._paused_until

    def _ask_later(self, work: Suggester, sent: _Sent, error: Busy) -> None:
        """Put a request back until after a pause, which is longer each time. Refuses when none is left."""
        if not self._is_paused():  # requests that were sent together share one
            if (pause := next(self._pauses, None)) is None:
                raise error
            self._paused_until = time.monotonic() + pause
        LlmRequest.objects.filter(pk=sent.request).delete()
        work.waiting.appendleft(sent.question)

    def _receive(self, work: Suggester, sent: _Sent, future: Future[Reply]) -> None:
        try:
            reply = future.result()
            problem, self._pauses = unusable(reply), iter(PAUSES)
        except Busy as error:
            self._ask_later(work, sent, error)
            return
        except Declined as error:
            reply, problem = Reply(""), error
        self.used["tokens"] += reply.tokens
        self._dearest = max(self._dearest, reply.tokens)
        if work.take(sent.question, "" if reply.cut_off else reply.content):
            self._failures = 0
            if self._remember:
                LlmRequest.objects.filter(pk=sent.request).update(reply=reply.content)
            return
        # Texts that it has always declined must not keep a resumed run from those behind them.
        self.problem, self._failures = problem, self._failures + (not sent.failed_before)
        if self._failures >= GIVE_UP:
            raise problem

    def answers(
        self, texts: Mapping[int, str], only: Collection[str] = ()
    ) -> Iterator[tuple[int, Answer | None]]:
        """Give each text's answer as it comes, for all labels or for only these. None if no reply was usable.

        A failing server or a spent budget is refused, after the requests under way have been answered.
        """
        if not texts:
            return
        prompt, endpoint = prompt_of(self.project, only), self.endpoint
        if not prompt.shape:
            raise Conflict("no_labels", _("Add some labels first."))
        scores, prompt = self._scores(prompt), replace(prompt, examples=list(self.examples.values()))
        work = Suggester(
            prompt, texts, together=endpoint.texts_per_request, characters=endpoint.characters_per_request
        )
        sent, stop = dict[Future[Reply], _Sent](), None
        while sent or (work.waiting and not stop):
            self._pulse()
            if self._is_paused() and not sent:
                time.sleep(0.25)
            try:
                while work.waiting and not stop and not self._is_paused() and len(sent) < endpoint.parallel:
                    self._send_next(prompt, work, sent)
            except Refused as error:
                if not sent:  # otherwise there may be room once those have been answered
                    stop = error
            for future in wait(sent, 0.25, FIRST_COMPLETED).done:
                try:
                    self._receive(work, sent.pop(future), future)
                except Refused as error:
                    stop = stop or error
            while work.finished:
                key, answer = work.finished.popleft()
                yield key, answer and with_precision(answer, scores)
        if stop:
            raise stop
