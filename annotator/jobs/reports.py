"""Reports that read all of a project's work. In a large project a job computes them, while their reader sees it."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils import timezone
from django.utils.deprecation import MiddlewareMixin

from annotator.jobs import services
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects.access import member_for
from annotator.projects.models import Member

FRESH = timedelta(minutes=2)  # a hidden tab may ask only once a minute


class StillComputing(Exception):
    """The report's job has not ended. The middleware shows the job, on a page that reloads when it has."""

    def __init__(self, member: Member, job: Job) -> None:
        self.member, self.job = member, job


def _as_json(value: Any) -> Any:
    return json.loads(json.dumps(value, cls=DjangoJSONEncoder))


@dataclass
class Report:
    """A function of a member and some parameters. Both those and its data pass through JSON, at any size."""

    compute: Callable[..., Any]
    slow_from: int  # the labelled documents at which it takes about a second

    def now(self, member: Member, **params: Any) -> Any:
        """Compute it in this request, however long that takes."""
        return _as_json(self.compute(member, **_as_json(params)))

    def __call__(self, member: Member, **params: Any) -> Any:
        """Give its data, or raise `StillComputing`. A job's data is given once, so a reload is always current."""
        labelled = member.project.documents.filter(status__in=["accepted", "submitted"]).order_by(
            "status", "id"
        )
        if labelled.values("id")[: self.slow_from].count() < self.slow_from:
            return self.now(member, **params)
        asked, jobs = (
            {"report": self.compute.__name__, "params": _as_json(params)},
            member.project.jobs.filter(kind="page"),
        )
        jobs.filter(finished__lt=timezone.now() - FRESH).delete()
        job = next(
            (each for each in jobs.filter(creator=member.user) if each.params.get("asked") == asked), None
        )
        if job is None:
            job = services.start(project=member.project, kind="page", creator=member.user, asked=asked)
        elif not job.is_open:
            jobs.filter(pk=job.pk).delete()
            if job.state == Job.State.DONE:
                return json.loads(job.params["data"])
        raise StillComputing(member, job)


REPORTS: dict[str, Report] = {}


def report(*, slow_from: int) -> Callable[[Callable[..., Any]], Report]:
    """Make a function a `Report` that workers know."""
    return lambda compute: REPORTS.setdefault(compute.__name__, Report(compute, slow_from))


def compute_report(run: JobRun) -> None:
    """Compute a report for the job's creator. It is kept in `params`, since other leads can read a job's result."""
    asked = run.params["asked"]
    assert run.job.creator is not None
    data = REPORTS[asked["report"]].now(
        member_for(run.job.creator, run.project.pk, "lead"), **asked["params"]
    )
    with run.finish():
        # As text, since PostgreSQL's jsonb sorts the keys of an object, and tables are drawn in their order.
        Job.objects.filter(pk=run.job.pk).update(params={"asked": asked, "data": json.dumps(data)})


class ReportMiddleware(MiddlewareMixin):
    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Show the job of a report that is still being computed."""
        if isinstance(error, StillComputing):
            return render(request, "jobs/job.html", {"member": error.member, "job": error.job}, status=202)
        return None
