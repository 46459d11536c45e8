"""Batches, as the pages and the API show them."""

from collections.abc import Iterable

from django.db.models import Count, Exists, OuterRef, Q, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.selectors import OPEN_SPLITS, visible
from annotator.projects.models import Member, Project
from annotator.workflow.batches.gates import round_counts, sample_size, share_of
from annotator.workflow.models import Batch, Task, Verdict
from annotator.workflow.outputs import (
    BatchJson,
    Odds,
    Override,
    PassChance,
    RoundCounts,
    TaskCounts,
    VerdictJson,
)
from annotator.workflow.visibility import kept_blind, reveal
from extraction.quality.sampling import pass_chance

ERROR_RATES = (0.02, 0.05, 0.10, 0.15)


def _show_verdict(verdict: Verdict) -> VerdictJson:
    counts: RoundCounts = verdict.counts
    return {"round": verdict.round, "failed": verdict.failed, **counts}


def show_batch(batch: Batch) -> BatchJson:
    """Write a batch as the API gives it.

    `agreement` and `spot_check` are those of the latest verdict, until the next round's checks start.
    """
    verdicts = sorted(batch.verdicts.all(), key=lambda verdict: verdict.round)
    judged = verdicts and (verdicts[-1].round == batch.round or batch.state != Batch.State.CHECKING)
    tasks = batch.round_tasks().aggregate(
        total=Count("id"), done=Count("id", filter=Q(state=Task.State.DONE))
    )
    counts: RoundCounts = verdicts[-1].counts if judged else round_counts(batch)
    overrider = batch.overrider
    return {
        "id": batch.pk,
        "number": batch.number,
        "kind": batch.kind,
        "state": batch.state,
        "size": batch.size,
        "round": batch.round,
        "due": batch.due,
        "where": batch.where,
        "tasks": TaskCounts(done=tasks["done"], total=tasks["total"]),
        "verdicts": [_show_verdict(verdict) for verdict in verdicts],
        "override": Override(by=overrider.username, reason=batch.override_reason) if overrider else None,
        **counts,
    }


def self_adjudicated(batch: Batch) -> int:
    """Count the disputes that were settled by one of the people who had disagreed."""
    own = Task.objects.filter(
        document=OuterRef("document"), holder=OuterRef("holder"), purpose__in=Task.OPINIONS
    )
    return batch.tasks.filter(Exists(own), purpose=Task.Purpose.ADJUDICATE, state=Task.State.DONE).count()


def _entities_a_document(project: Project) -> float:
    """In the latest finished work; one while there is none."""
    finished = visible(project).filter(status=Document.Status.ACCEPTED).order_by("-id")
    counts = [len(entities or ()) for entities in finished.values_list("final__entities", flat=True)[:500]]
    return round(sum(counts) / len(counts), 1) if any(counts) else 1


def odds(project: Project, size: int, density: float | None = None) -> Odds:
    """Compute the chance that a regular batch of this size passes its spot check, at several true error rates."""
    options, density = project.options, density or _entities_a_document(project) or 1
    sample = min(sample_size(options, size), size - share_of(options.second_opinion_share, size))
    counts = {"entities": round(size * density), "checked": round(sample * density)}
    chances = [
        PassChance(
            error_rate=rate, passes=pass_chance(**counts, error_rate=rate, limit=options.max_error_rate)
        )
        for rate in ERROR_RATES
    ]
    return {"size": size, "sample": sample, "entities_a_document": density, "chances": chances}


def submitted_work(member: Member, batch: Batch, author: str = "") -> QuerySet[Task]:
    """Select a batch's answers for a lead's look, which no verdict counts. Pass those that are shown to `shown_to`."""
    work = [*Task.OPINIONS, Task.Purpose.BACKFILL]
    tasks = batch.tasks.filter(state=Task.State.DONE, purpose__in=work, document__split__in=OPEN_SPLITS)
    tasks = tasks.exclude(document__in=kept_blind(member))
    tasks = tasks.filter(holder__username=author) if author else tasks
    return tasks.select_related("document", "annotation", "holder")


def shown_to(member: Member, tasks: Iterable[Task]) -> list[Task]:
    """Keep the tasks whose answers a member may see, and note that they have."""
    tasks = list(tasks)
    hidden = reveal(member, Document.objects.filter(pk__in=[task.document_id for task in tasks]))
    return [task for task in tasks if task.document_id not in hidden]
