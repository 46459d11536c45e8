"""What each kind of task means, one module a purpose. Other code may select tasks by purpose, but holds no rule of one."""

from annotator.workflow.models import Task
from annotator.workflow.purposes.adjudicate import Adjudicate
from annotator.workflow.purposes.backfill import Backfill
from annotator.workflow.purposes.base import TaskPurpose
from annotator.workflow.purposes.check import Check
from annotator.workflow.purposes.correct import Correct
from annotator.workflow.purposes.fill_check import FillCheck
from annotator.workflow.purposes.known import KnownAnswer
from annotator.workflow.purposes.label import LabelTask
from annotator.workflow.purposes.qualify import Qualify
from annotator.workflow.purposes.review import Review
from annotator.workflow.purposes.rework import Rework
from annotator.workflow.purposes.span_check import SpanCheck
from annotator.workflow.purposes.verify import Verify

PURPOSES: dict[str, TaskPurpose] = {
    Task.Purpose.LABEL: LabelTask(),
    Task.Purpose.REWORK: Rework(),
    Task.Purpose.CHECK: Check(),
    Task.Purpose.ADJUDICATE: Adjudicate(),
    Task.Purpose.VERIFY: Verify(),
    Task.Purpose.SPAN_CHECK: SpanCheck(),
    Task.Purpose.BACKFILL: Backfill(),
    Task.Purpose.FILL_CHECK: FillCheck(),
    Task.Purpose.REVIEW: Review(),
    Task.Purpose.QUALIFY: Qualify(),
    Task.Purpose.KNOWN: KnownAnswer(),
    Task.Purpose.CORRECT: Correct(),
}


def purpose_of(task: Task) -> TaskPurpose:
    """Find the rules of a task's purpose."""
    return PURPOSES[task.purpose]
