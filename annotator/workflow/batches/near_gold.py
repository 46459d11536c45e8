"""Searching the pool for near-duplicates of new gold: at once where it is small, otherwise in a job."""

from contextlib import suppress

from annotator.corpus.models import Document
from annotator.corpus.splits.hold_out import hold_among, hold_near_duplicates
from annotator.corpus.splits.near_duplicates import held_counts, refuse_while_searching, unscreened
from annotator.jobs import services as jobs
from annotator.jobs.runner import JobRun
from annotator.projects.models import Project
from annotator.workflow.batches.transitions import withdraw_near_gold_tasks
from annotator.workflow.models import Task

AT_ONCE = 20_000  # documents


def screen(run: JobRun) -> None:
    """Hold the near-duplicates of new gold, and withdraw their tasks."""
    hold_near_duplicates(run.project, progress=lambda share: run.progress("screening", share))
    with run.finish() as result:
        withdraw_near_gold_tasks(run.project)
        result |= held_counts(run.project)


def screen_soon(project: Project) -> None:
    """Search a small pool now; in a large one, search the queue now and the rest in a job."""
    if not project.documents.all()[AT_ONCE:].exists():
        hold_near_duplicates(project)
        withdraw_near_gold_tasks(project)
        return
    with suppress(jobs.AlreadyRunning):
        jobs.start(project=project, kind="screening", alone=True)
        waiting = project.tasks.filter(state__in=Task.UNFINISHED).values("document")
        hold_among(project, project.documents.filter(pk__in=waiting))
        withdraw_near_gold_tasks(project)


def require_screened(project: Project, *, wholly: bool = False) -> None:
    """Make sure that the pool has been searched, before it is shown or drawn from. Call it outside a transaction.

    Unless `wholly`, it waits only for new gold in a large pool, and not for the trickle of live texts.
    """
    allowed = 0 if wholly else AT_ONCE
    if unscreened(project, allowed):
        screen_soon(project)
        refuse_while_searching(project, allowed)


def screen_where_due() -> None:
    """Start the searches that are due, and withdraw the tasks of what has been held; a step of the tick."""
    for project in Project.objects.all():
        held = project.documents.filter(split=Document.Split.HELD)
        if unscreened(project):
            screen_soon(project)
        elif project.tasks.filter(state__in=Task.UNFINISHED, document__in=held).exists():
            withdraw_near_gold_tasks(project)
