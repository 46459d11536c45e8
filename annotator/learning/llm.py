"""A language model's suggestions: cached, budgeted, and never about gold text."""

import hashlib
import json
from collections.abc import Collection
from datetime import timedelta
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from django.db import transaction
from django.db.models import Q
from django.db.models.functions import Length
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.guidelines.selectors import guideline_text
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.pool_scores import in_doubt, label_counts
from annotator.learning.active.quick_learner import best_scorer
from annotator.learning.active.suggestions import head_of_queue
from annotator.learning.models import LlmEndpoint, LlmRequest
from annotator.learning.selectors import accepted
from annotator.prelabels.models import Suggestion
from annotator.projects import audit
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from extraction.errors import Refused
from extraction.llm.client import Endpoint, complete
from extraction.llm.suggester import Messages, Suggester
from extraction.selection.doubt import RARE
from extraction.spans import Answer, Example, Span

PURPOSES = ("cold_start", "rare", "doubtful")
EXAMPLES = 6
KEPT = timedelta(days=30)


class OverBudget(Conflict):
    pass


@transaction.atomic
def set_endpoint(
    *, actor: User, url: str, model: str = "", key: str | None = None, daily_requests: int = 1000
) -> None:
    """Name the site's language model.

    An empty address turns it off. A key that is not given stays, if the address does.
    """
    old = LlmEndpoint.objects.filter(url=url).first()
    LlmEndpoint.objects.all().delete()
    if url:
        if urlsplit(url).scheme not in ("http", "https") or not model:
            raise Refused(
                "bad_endpoint", _("Give an address that starts with http:// or https://, and a model's name.")
            ).at(field="url")
        LlmEndpoint.objects.create(
            url=url,
            model=model,
            key=key or (old.key if old and key is None else ""),
            daily_requests=daily_requests,
        )
    audit.record(None, actor, "llm.changed", host=urlsplit(url).hostname, model=model)


def used_today(project: Project) -> int:
    """Count a project's requests in the last 24 hours."""
    return LlmRequest.objects.filter(project=project, created__gt=timezone.now() - timedelta(days=1)).count()


def require_endpoint() -> LlmEndpoint:
    """Find the site's language model, or refuse."""
    if endpoint := LlmEndpoint.objects.first():
        return endpoint
    raise Conflict("llm_off", _("No language model is set up. A site admin can name one."))


class LlmClient:
    """Callers pass only text that machines may read."""

    def __init__(self, project: Project, *, remember: bool = True) -> None:
        self.project, self._remember, self._endpoint = project, remember, require_endpoint()

    @cached_property
    def _examples(self) -> list[Example]:
        """Short accepted texts, each with a label that the earlier ones lack. The oldest, so the cache holds."""
        short = accepted(learnable(self.project)).annotate(length=Length("text")).filter(length__lte=150)
        chosen: list[Example] = []
        shown: set[str] = set()
        oldest = list(short.order_by("id").values_list("pk", flat=True)[:200])
        for _pk, example in hand_to_models(self.project, Q(pk__in=oldest)):
            if (
                len(chosen) < EXAMPLES
                and not example.unknown_labels
                and (new := {s.label for s in example.entities} - shown)
            ):
                chosen.append(example)
                shown |= new
        return chosen

    @cached_property
    def _guideline(self) -> str:
        return guideline_text(self.project)

    def _ask(self, messages: Messages, schema: dict[str, Any]) -> str | None:
        endpoint, requests = self._endpoint, LlmRequest.objects.filter(project=self.project)
        digest = hashlib.sha256(json.dumps([endpoint.url, endpoint.model, messages]).encode()).hexdigest()
        if cached := requests.filter(digest=digest).exclude(reply=None).first():
            return cached.reply
        if used_today(self.project) >= endpoint.daily_requests:
            message = _("This project has used its %(count)s requests a day to the language model.")
            raise OverBudget("llm_budget", message, count=endpoint.daily_requests)
        request = LlmRequest.objects.create(project=self.project, digest=digest)
        reply = complete(Endpoint(endpoint.url, endpoint.model, endpoint.key), messages, schema)
        if reply and self._remember:
            requests.filter(pk=request.pk).update(
                reply=reply.replace("\x00", "").encode(errors="replace").decode()
            )
        return reply

    def suggest(self, text: str, only: Collection[str] = ()) -> list[Span] | None:
        """Ask for a text's entities with these labels, or with any. None if it gave no usable reply."""
        labels = {
            each.name: each.description
            for each in label_set(self.project).entities
            if not only or each.name in only
        }
        return Suggester(labels, self._guideline, self._examples).suggest(text, self._ask)


def _documents(project: Project, purpose: str) -> tuple[list[int], list[str]]:
    """Which documents to ask about, and which labels; none means all."""
    if purpose == "doubtful":
        waiting = project.tasks.filter(
            state="open", purpose="label", reason__in=["doubtful", "rare"]
        ).order_by("id")
        scorer = best_scorer(project)
        free = list(in_doubt(project, scorer).values_list("document", flat=True)[:1000]) if scorer else []
        return list(dict.fromkeys([*waiting.values_list("document", flat=True), *free])), []
    counts = label_counts(project)
    rare = [name for name, count in counts.items() if count < RARE * counts.total() / len(counts)]
    if purpose == "rare" and not rare:
        raise Refused("no_rare_label", _("No label is rare in the work so far."))
    return head_of_queue(project), rare if purpose == "rare" else []


def start_llm_suggestions(member: Member, *, purpose: str, size: int) -> Job:
    """Start the job that asks the language model about some documents."""
    require_endpoint()
    return jobs.start(
        project=member.project, kind="llm", creator=member.user, alone=True, purpose=purpose, size=size
    )


def _readable(project: Project, ids: list[int], size: int) -> dict[int, str]:
    """Give the texts of the first of these that a model may read, releasing no more than are needed."""
    texts: dict[int, str] = {}
    while ids and (wanted := size - len(texts)):
        part, ids = ids[:wanted], ids[wanted:]
        found = dict(hand_to_models(project, Q(pk__in=part, final=None)))
        texts |= {pk: found[pk].text for pk in part if pk in found}
    return texts


def suggest_by_llm(run: JobRun) -> None:
    """Store the language model's suggestions for some documents."""
    project, client = run.project, LlmClient(run.project)
    ids, only = _documents(project, run.params["purpose"])
    texts = _readable(project, ids, run.params["size"])
    counts = {"suggested": 0, "failed": 0, "over_budget": False}
    for done, pk in enumerate(texts):
        run.progress("asking", done / len(texts))
        try:
            spans = client.suggest(texts[pk], only)
        except OverBudget:
            counts["over_budget"] = True
            break
        counts["failed" if spans is None else "suggested"] += 1
        if spans is not None:
            entities = label_set(project).pack(Answer(spans))[0]
            Suggestion.objects.update_or_create(
                document_id=pk, source=Suggestion.Source.LLM, defaults={"entities": entities}
            )
    LlmRequest.objects.filter(created__lt=timezone.now() - KEPT).delete()
    with run.finish() as result:
        result |= counts
