"""Searching the pool for near-duplicates of new gold: at once where it is small, otherwise in a job."""

from annotator.corpus.models import Document
from annotator.corpus.splits import held_counts, hold_near_duplicates, unscreened
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.running import Run
from annotator.projects.models import Project
from annotator.workflow.models import Task
from annotator.workflow.transitions import withdraw_gold_copies

AT_ONCE = 20_000  # documents


def screen(run: Run) -> None:
    hold_near_duplicates(run.project, progress=lambda share: run.progress("screening", share))
    with run.finish() as result:
        withdraw_gold_copies(run.project)
        result |= held_counts(run.project)


def screen_soon(project: Project) -> None:
    if not project.documents.all()[AT_ONCE:].exists():
        hold_near_duplicates(project)
        withdraw_gold_copies(project)
    elif not Job.objects.filter(project=project, kind="screening", state__in=Job.OPEN).exists():
        jobs.enqueue(jobs.create(project=project, kind="screening"))


def screen_where_due() -> None:
    """Also withdraws the tasks of documents that the gold door found by itself."""
    for project in Project.objects.all():
        held = project.documents.filter(split=Document.Split.HELD)
        if unscreened(project):
            screen_soon(project)
        elif project.tasks.filter(state__in=Task.UNFINISHED, document__in=held).exists():
            withdraw_gold_copies(project)
