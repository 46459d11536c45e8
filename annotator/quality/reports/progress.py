"""Where a project stands: how far its documents have come, when it will finish, and how good its work is.

The overview asks on every visit, so all of it comes from counts and stored verdicts, and no text is read.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta

from django.db.models import Case, Count, Q, QuerySet, When
from django.utils import timezone

from annotator.corpus.models import Document
from annotator.corpus.selectors import OPEN_SPLITS, statuses_by_project, visible
from annotator.projects.models import Member, Project
from annotator.quality.outputs import (
    DayOutput,
    Flow,
    Forecast,
    OwnProgress,
    Progress,
    Struggling,
    TrendPoint,
    VersionScore,
)
from annotator.workflow.batches.gates import spot_check_counts
from annotator.workflow.batches.reports import agreement_bar, lowest_agreement
from annotator.workflow.models import Batch, Task, Verdict

Status = Document.Status
DAYS_SHOWN, DAYS_OF_PACE = 28, 14  # whole weeks, so that weekends count as they will in future
VERDICTS_SHOWN, VERDICTS_READ, VERSIONS_SHOWN = 30, 200, 30
ENOUGH_ENTITIES = 20  # checked, before a person's error rate says anything
LONGEST_FORECAST = 36_500  # days


def flows(projects: Sequence[int]) -> dict[int, Flow]:
    """Count how far the documents of each of these projects have come."""
    return {
        project: Flow(
            unlabelled=counts[Status.UNLABELLED],
            queued=counts[Status.QUEUED],
            submitted=counts[Status.SUBMITTED],
            accepted=counts[Status.ACCEPTED],
            total=counts.total() - counts[Status.EXCLUDED],
        )
        for project, counts in statuses_by_project(projects).items()
    }


def _midnight(day: date) -> datetime:
    return timezone.make_aware(datetime.combine(day, time()))


def _first_opinions(project: Project) -> QuerySet[Task]:
    """Select the work that takes documents out of the pool."""
    done = project.tasks.filter(state=Task.State.DONE, purpose=Task.Purpose.LABEL, second=False)
    return done.filter(annotation__purpose=Task.Purpose.LABEL, document__split__in=OPEN_SPLITS)


def daily_output(project: Project) -> list[DayOutput]:
    """Count the documents that were labelled on each of the latest days."""
    days = [timezone.localdate() - timedelta(back) for back in range(DAYS_SHOWN)]
    # Comparisons, since SQLite turns a time into a local date in Python, a row at a time.
    back = Case(*(When(annotation__created__gte=_midnight(day), then=at) for at, day in enumerate(days)))
    recent = _first_opinions(project).filter(annotation__created__gte=_midnight(days[-1]))
    counts = dict(recent.values_list(back).annotate(Count("document", distinct=True)))
    return [DayOutput(day=day, documents=counts.get(at, 0)) for at, day in enumerate(days)][::-1]


def forecast(output: Sequence[DayOutput], left: int, deadline: date | None) -> Forecast:
    """Work out when the last document is labelled, at the pace of the latest days since work began."""
    today = output[-1]["day"]
    began = next((at for at, each in enumerate(output) if each["documents"]), len(output))
    recent = output[began:][-DAYS_OF_PACE:]
    done = sum(each["documents"] for each in recent)
    finish = None
    if done and left:
        finish = today + timedelta(min(math.ceil(left * len(recent) / done), LONGEST_FORECAST))
    days_left = (deadline - today).days if deadline and left else None
    on_time = finish <= deadline if finish and deadline else None
    return Forecast(
        left=left,
        pace=done / len(recent) if done else None,
        days=len(recent),
        finish=finish,
        deadline=deadline,
        on_time=False if days_left is not None and days_left < 0 else on_time,
        needed_pace=math.ceil(left / max(days_left, 1)) if days_left is not None and days_left >= 0 else None,
    )


def _trend(verdicts: QuerySet[Verdict]) -> list[TrendPoint]:
    return [
        TrendPoint(
            batch=verdict.batch.number,
            round=verdict.round,
            error_rate=verdict.counts["spot_check"]["rate"],
            max_error_rate=verdict.batch.max_error_rate,
            agreement=lowest_agreement(verdict.counts),
            min_agreement=agreement_bar(verdict.batch),
        )
        for verdict in verdicts.select_related("batch")[:VERDICTS_SHOWN]
    ][::-1]


def _struggling(project: Project, verdicts: QuerySet[Verdict]) -> list[Struggling]:
    """List the members whose error rate in the latest spot checks is over the bar, the highest first."""
    totals: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for authors in verdicts.values_list("counts__spot_check__authors", flat=True)[:VERDICTS_READ]:
        for each in authors or ():
            totals[each["author"]].update(entities=each["entities"], errors=each["errors"])
    bar = project.options.max_error_rate
    found = [
        Struggling(username=name, entities=own["entities"], errors=own["errors"], rate=rate)
        for name in project.members.filter(user__is_active=True).values_list("user__username", flat=True)
        if (own := totals[name])["entities"] >= ENOUGH_ENTITIES
        and (rate := own["errors"] / own["entities"]) > bar
    ]
    return sorted(found, key=lambda each: -each["rate"])


def _versions(project: Project) -> list[VersionScore]:
    """Give the dev scores of the latest versions, and of the one that serves."""
    latest = project.model_versions.order_by("-number").values_list("pk", flat=True)[:VERSIONS_SHOWN]
    shown = project.model_versions.filter(Q(pk__in=list(latest)) | Q(serving=True)).order_by("number")
    return [VersionScore(number=each.number, serving=each.serving, f1=each.f1) for each in shown]


def project_progress(project: Project) -> Progress:
    """Gather the overview's figures."""
    flow, output = flows([project.pk])[project.pk], daily_output(project)
    # People's work only: a machine batch has a bar of its own.
    verdicts = (
        Verdict.objects.filter(batch__project=project).exclude(batch__kind=Batch.Kind.MACHINE).order_by("-id")
    )
    deadline = date.fromisoformat(project.options.deadline) if project.options.deadline else None
    return Progress(
        flow=flow,
        by_machine=visible(project).filter(status=Status.ACCEPTED, review=Document.Review.MACHINE).count(),
        output=output,
        forecast=forecast(output, flow["unlabelled"] + flow["queued"], deadline),
        trend=_trend(verdicts),
        struggling=_struggling(project, verdicts),
        models=_versions(project),
    )


def own_progress(member: Member) -> OwnProgress:
    """Count what a member has labelled, and how their work did in spot checks."""
    user, tasks = member.user_id, member.project.tasks
    own = tasks.filter(holder=user, state=Task.State.DONE).exclude(annotation=None)
    today = Q(annotation__created__gte=_midnight(timezone.localdate()))
    counts = own.aggregate(
        documents=Count("document", distinct=True), today=Count("document", distinct=True, filter=today)
    )
    checked = spot_check_counts(
        tasks.filter(Q(based_on__author=user) | Q(based_on=None, follows__holder=user))
    )
    return OwnProgress(
        documents=counts["documents"],
        today=counts["today"],
        checked_entities=checked["entities"],
        pass_rate=None if checked["rate"] is None else 1 - checked["rate"],
    )
