"""Taking tasks out of people's hands."""

from django.db.models import QuerySet

from annotator.workflow.models import Task


def cancel_tasks(tasks: QuerySet[Task]) -> None:
    """Cancel those that are unfinished. `transitions.withdraw` also lets their batches move on."""
    tasks.filter(state__in=Task.UNFINISHED).update(state=Task.State.CANCELLED, holder=None, lease_ends=None)


def end_leases(tasks: QuerySet[Task]) -> None:
    """Put those that are open back in the queue. Their drafts are kept."""
    tasks.filter(state=Task.State.OPEN).update(holder=None, lease_ends=None)
