"""A run: the language model labels a selection, within a budget. Started again, it goes on where it stopped."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from django.db.models import Q, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.search.selection import Selection, narrowed
from annotator.corpus.selectors import pages
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.pool_scores import in_doubt, label_counts
from annotator.learning.active.quick_learner import best_scorer
from annotator.learning.active.suggestions import head_of_queue
from annotator.learning.llm import labels
from annotator.learning.llm.asking import LlmClient, OverBudget
from annotator.learning.llm.endpoints import require_endpoint
from annotator.learning.llm.prompts import prompt_of, prompt_row
from annotator.learning.models import LlmPrompt
from annotator.projects.models import Member, Project
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.selection.doubt import RARE

PURPOSES = ("all", "cold_start", "rare", "doubtful")
FEW = 50  # documents, for the purposes that pick them
PAGE = 500
_COUNTS = ("suggested", "failed", "held_back", "requests", "tokens", "cached")


def unanswered(project: Project, selection: Selection, prompt: LlmPrompt) -> QuerySet[Document]:
    """Select a selection's unlabelled documents that have no answer to this prompt."""
    documents = narrowed(project, learnable(project).filter(labels.UNLABELLED), selection)
    return documents.filter(~labels.suggested(prompt)) if prompt.pk else documents


def start_run(
    member: Member,
    *,
    purpose: str | None = None,
    size: int | None = None,
    max_tokens: int | None = None,
    **chosen: Any,
) -> Job:
    """Start the job that asks the language model about a selection, or about the next few documents."""
    require_endpoint(member.project)
    selection = Selection(**chosen)
    narrowed(member.project, learnable(member.project), selection)  # refuses a bad filter now
    purpose = purpose or ("all" if any(vars(selection).values()) else "cold_start")
    params: dict[str, Any] = {"purpose": purpose, "size": size or (None if purpose == "all" else FEW)}
    params |= {"max_tokens": max_tokens, "selection": vars(selection)}
    return jobs.start(project=member.project, kind="llm", creator=member.user, alone=True, **params)


def _rare_labels(project: Project) -> list[str]:
    counts = label_counts(project)
    if rare := [name for name, count in counts.items() if count < RARE * counts.total() / len(counts)]:
        return rare
    raise Refused("no_rare_label", _("No label is rare in the work so far."))


def _doubtful(project: Project) -> list[int]:
    waiting = project.tasks.filter(state="open", purpose="label", reason__in=["doubtful", "rare"]).order_by(
        "id"
    )
    scorer = best_scorer(project)
    free = list(in_doubt(project, scorer).values_list("document", flat=True)[:1000]) if scorer else []
    return list(dict.fromkeys([*waiting.values_list("document", flat=True), *free]))


def _ids(project: Project, purpose: str, documents: QuerySet[Document]) -> Iterator[int]:
    if purpose == "all":
        for page in pages(documents.values_list("id"), PAGE):
            yield from (pk for (pk,) in page)
        return
    for part in chunks(_doubtful(project) if purpose == "doubtful" else head_of_queue(project), PAGE):
        wanted = set(documents.filter(pk__in=part).values_list("pk", flat=True))
        yield from (pk for pk in dict.fromkeys(part) if pk in wanted)


class _Run:
    """One attempt. Its counts are kept on the job, so that an attempt after a crash keeps to the same budget."""

    def __init__(self, run: JobRun) -> None:
        self.run, project, params = run, run.project, run.params
        self.client = LlmClient(project, self._pulse, max_tokens=params.get("max_tokens"))
        self.counts = self.client.used
        self.counts.update(params.get("so_far", {}))
        self._noted = Counter(self.counts)
        self.only = _rare_labels(project) if params["purpose"] == "rare" else []
        self.prompt = prompt_row(project, self.client.endpoint, prompt_of(project, self.only))
        self.prompt.save()
        self.documents = unanswered(project, Selection(**params.get("selection", {})), self.prompt)
        if self.only:  # a whole answer is not replaced by a part of one
            self.documents = self.documents.filter(~labels.suggested())
        self.counts["failed"] = self.counts["held_back"] = 0  # this attempt meets those again
        self._total = self.counts["suggested"] + self.documents.count()

    @property
    def _asked(self) -> int:
        return self.counts["suggested"] + self.counts["failed"]

    def _pulse(self) -> None:
        if self.counts != self._noted:
            self._noted = Counter(self.counts)
            self.run.claimed.update(params=self.run.params | {"so_far": self.counts})
        size = self.run.params["size"]
        done = (self._asked + self.counts["held_back"]) / max(self._total, 1)
        self.run.progress("asking", min(max(done, self._asked / size if size else 0), 1))

    def _pages(self) -> Iterator[dict[int, str]]:
        """Give the texts that may be sent, releasing no more to models than are needed."""
        project, size = self.run.project, self.run.params["size"]
        ids = _ids(project, self.run.params["purpose"], self.documents)
        while part := list(islice(ids, min(size - self._asked, PAGE) if size else PAGE)):
            self._pulse()
            found = dict(hand_to_models(project, Q(pk__in=part)))
            self.counts["held_back"] += len(part) - len(found)
            yield {pk: found[pk].text for pk in part if pk in found}

    def ask(self) -> None:
        """Store each answer as it comes."""
        for texts in self._pages():
            for pk, answer in self.client.answers(texts, self.only):
                if answer is not None:
                    labels.store(self.prompt, {pk: answer})
                self.counts["failed" if answer is None else "suggested"] += 1


def suggest_by_llm(run: JobRun) -> None:
    """Store the language model's answers for a run's documents. A run that got none at all fails."""
    attempt, budget = _Run(run), None
    counts = attempt.counts
    try:
        attempt.ask()
    except OverBudget as error:
        budget = error
    except Refused as error:
        if not counts["suggested"]:
            raise
        message = _(
            "It stopped early. Documents labelled and kept: %(count)s. Start it again to go on from there."
        )
        raise Refused(error.code, message, count=counts["suggested"]).because([error]) from error
    problem = attempt.client.problem if counts["failed"] else None
    if problem and not counts["suggested"]:
        raise problem
    with run.finish() as result:
        result |= {name: counts[name] for name in _COUNTS} | {"over_budget": budget is not None}
        result |= {
            name: error.to_json() for name, error in (("budget", budget), ("problem", problem)) if error
        }
