"""Batches, as the pages and the API show them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

from django.db.models import Count, Exists, OuterRef, Q, QuerySet, prefetch_related_objects
from django.utils.translation import gettext

from annotator.corpus.models import Document
from annotator.corpus.selectors import OPEN_SPLITS, visible
from annotator.projects.models import Member, Project
from annotator.workflow.batches.gates import measured, round_counts, sample_size, share_of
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
from annotator.workflow.tasks.eligibility import needs_by_batch
from annotator.workflow.visibility import kept_blind, reveal
from extraction.quality.sampling import GROWTH, double_sampling_odds, pass_chance

ERROR_RATES = (0.02, 0.05, 0.10, 0.15)
SURE = 0.9  # the chance of the right verdict at which a sample is large enough
SIZES = (50, 100, 200, 300, 500, 800, 1000, 1500, 2000, 3000, 5000)  # that are advised
SECOND = "second"


def _show_verdict(verdict: Verdict) -> VerdictJson:
    counts: RoundCounts = verdict.counts
    return {"round": verdict.round, "failed": verdict.failed, **counts}


def agreement_bar(batch: Batch) -> float:
    """Give the agreement that a batch is held against."""
    return batch.options.pilot_agreement if batch.kind == Batch.Kind.PILOT else batch.min_agreement


def lowest_agreement(counts: RoundCounts) -> float | None:
    """Give the agreement that decides: that on entities, or that on categories if it is lower."""
    return next((f1 for f1, _part in measured(counts["agreement"])), None)


@dataclass
class Standing:
    """The tasks of a batch's current round."""

    done: int = 0
    total: int = 0
    open: Counter[str] = field(default_factory=Counter)  # by purpose, with second opinions apart
    assignees: set[str] = field(default_factory=set)  # whom open tasks are kept for
    is_measured: bool = False  # it has a second opinion or a sample, so its gates have something to count

    @property
    def waits_for(self) -> list[tuple[str, int]]:
        titles = dict[str, Any](Task.Purpose.choices) | {SECOND: gettext("Second opinion")}
        return [(str(titles[code]), count) for code, count in sorted(self.open.items())]


def standings(batches: Sequence[Batch]) -> defaultdict[int, Standing]:
    """Count the current round's tasks of each of these batches, in one query."""
    rounds, found = {batch.pk: batch.round for batch in batches}, defaultdict[int, Standing](Standing)
    tasks = Task.objects.filter(batch__in=rounds).exclude(state=Task.State.CANCELLED)
    by_machine = [batch.pk for batch in batches if batch.kind == Batch.Kind.MACHINE]
    tasks = tasks.exclude(batch__in=by_machine, purpose=Task.Purpose.LABEL)  # those were born done
    groups = tasks.values_list("batch", "round", "purpose", "second", "state", "assignee__username")
    for pk, number, purpose, second, state, assignee, count in groups.annotate(count=Count("id")):
        if number == rounds[pk]:
            own, done = found[pk], state == Task.State.DONE
            own.total += count
            own.done += count * done
            own.is_measured |= (second and done) or purpose in Task.CHECKS
            if state == Task.State.OPEN:
                own.open[SECOND if second else purpose] += count
                own.assignees |= {assignee} - {None}
    return found


def _judged(batch: Batch) -> RoundCounts | None:
    """Give the counts of the latest verdict, until the next round's checks start."""
    latest = max(batch.verdicts.all(), key=lambda verdict: verdict.round, default=None)
    if latest and (latest.round == batch.round or batch.state != Batch.State.CHECKING):
        return cast(RoundCounts, latest.counts)
    return None


def show_batches(batches: Sequence[Batch]) -> list[BatchJson]:
    """Write batches as the API gives them."""
    if len(batches) > 1:
        prefetch_related_objects(batches, "verdicts", "overrider")
    standing = standings(batches)
    left_out = Q(document__status=Document.Status.EXCLUDED) | Q(document__split=Document.Split.HELD)
    unjudged = [batch.pk for batch in batches if not _judged(batch)]
    reduced = set(Task.objects.filter(left_out, batch__in=unjudged).values_list("batch", flat=True))
    blank: dict[str, RoundCounts] = {}  # by kind: batches with nothing to count yet all have the same counts

    def counts_of(batch: Batch) -> RoundCounts:
        if standing[batch.pk].is_measured or batch.pk in reduced:
            return round_counts(batch)
        if batch.kind not in blank:
            blank[batch.kind] = round_counts(batch)
        return blank[batch.kind]

    return [_show(batch, standing[batch.pk], _judged(batch) or counts_of(batch)) for batch in batches]


def show_batch(batch: Batch) -> BatchJson:
    """Write one batch as the API gives it."""
    return show_batches([batch])[0]


def _show(batch: Batch, standing: Standing, counts: RoundCounts) -> BatchJson:
    verdicts, overrider = sorted(batch.verdicts.all(), key=lambda verdict: verdict.round), batch.overrider
    return {
        "id": batch.pk,
        "number": batch.number,
        "kind": batch.kind,
        "state": batch.state,
        "size": batch.size,
        "round": batch.round,
        "due": batch.due,
        "where": batch.where,
        "tasks": TaskCounts(done=standing.done, total=standing.total),
        "verdicts": [_show_verdict(verdict) for verdict in verdicts],
        "override": Override(by=overrider.username, reason=batch.override_reason) if overrider else None,
        **counts,
    }


@dataclass(frozen=True)
class BatchRow:
    """A batch in a list."""

    batch: Batch
    standing: Standing
    needs: list[str]

    @property
    def judged(self) -> RoundCounts | None:
        return _judged(self.batch)

    @property
    def agreement(self) -> float | None:
        return lowest_agreement(counts) if (counts := self.judged) else None


def batch_rows(project: Project, batches: Sequence[Batch]) -> list[BatchRow]:
    """Say what each of these batches waits for."""
    standing, needs = standings(batches), needs_by_batch(project, batches)
    return [BatchRow(batch, standing[batch.pk], needs[batch.pk]) for batch in batches]


def open_batches(project: Project, *, counted: int = 0) -> list[BatchRow]:
    """List the open batches, those that are stuck, returned or overdue first. Only so many get their tasks counted."""
    batches = list(project.batches.filter(state__in=Batch.OPEN).defer("settings", "where", "plan"))
    needs = needs_by_batch(project, batches)
    batches.sort(key=lambda b: (not needs[b.pk], b.state != Batch.State.RETURNED, not b.overdue, b.pk))
    standing = standings(batches[:counted])
    return [BatchRow(batch, standing[batch.pk], needs[batch.pk]) for batch in batches]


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


def odds(
    project: Project, size: int, density: float | None = None, rates: Sequence[float] = ERROR_RATES
) -> Odds:
    """Compute the chance that a regular batch of this size passes its spot check, at several true error rates."""
    options, density = project.options, density or _entities_a_document(project) or 1
    single = size - share_of(options.second_opinion_share, size)
    sample = min(sample_size(options, size), single)
    grown = min(GROWTH * sample, single)
    counts = {"entities": round(size * density), "checked": round(sample * density)}

    def chance(rate: float) -> PassChance:
        limit = options.max_error_rate
        passes, grows = double_sampling_odds(
            **counts, in_all=round(grown * density), error_rate=rate, limit=limit
        )
        return PassChance(
            error_rate=rate,
            passes=pass_chance(**counts, error_rate=rate, limit=limit),
            double_passes=passes,
            double_checks=round(sample + grows * (grown - sample), 1),
        )

    chances = list(map(chance, rates))
    return {"size": size, "sample": sample, "entities_a_document": density, "chances": chances}


@dataclass(frozen=True)
class Advice:
    """Whether a spot check can tell a good batch from a bad one."""

    is_sharp: bool
    size: int | None  # from which it can, if this one cannot


def advice(project: Project, size: int, *, double_sampling: bool) -> tuple[Odds, Advice]:
    """Judge a batch's size by its odds at two fifths of the bar and at twice the bar. The odds have one rate between."""
    bar, density = project.options.max_error_rate, _entities_a_document(project)

    def odds_at(size: int) -> Odds:
        return odds(project, size, density, (0.4 * bar, 0.8 * bar, min(2 * bar, 1)))

    def is_sharp(found: Odds) -> bool:
        good, _fair, bad = (
            each["double_passes" if double_sampling else "passes"] for each in found["chances"]
        )
        return good >= SURE and bad <= 1 - SURE

    own = odds_at(size)
    larger = (each for each in SIZES if each > size and not is_sharp(own) and is_sharp(odds_at(each)))
    return own, Advice(is_sharp(own), next(larger, None))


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
