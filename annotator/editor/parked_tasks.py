"""Skips and questions, and what a lead does with the tasks that they park."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.selectors import OPEN_SPLITS
from annotator.editor.models import Question
from annotator.projects import audit
from annotator.projects.access import staff
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.batches import transitions
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.tasks.eligibility import eligible, fair_to
from annotator.workflow.tasks.queue import lease_end
from annotator.workflow.tasks.states import cancel_tasks, end_leases
from extraction.errors import Refused

State = Task.State
SKIPS_THAT_PARK = 2
ACTIONS = ("answer", "label", "exclude")


def _is_for_experts(task: Task) -> bool:
    return task.blind and task.batch is not None and task.batch.experts_only


def _leave(assignment: Assignment) -> bool:
    """Take the task out of its holder's hands. False if there is nothing more to do with it."""
    task, purpose = assignment.task, purpose_of(assignment.task)
    purpose.check_can_leave()
    leased = Task.objects.filter(pk=task.pk, holder=assignment.user_id, state=State.OPEN)
    if not purpose.can_wait:
        cancel_tasks(leased)
        return False
    expert = task.assignee_id if _is_for_experts(task) else None
    return bool(leased.update(holder=None, lease_ends=None, assignee=expert))


@transaction.atomic
def skip(assignment: Assignment) -> None:
    """Leave a task to others. It is parked at the second skip, or at once if nobody else could take it."""
    task = assignment.task
    if not _leave(assignment):
        return
    Assignment.objects.filter(pk=assignment.pk).update(skipped=True)
    takers = (eligible(member).filter(pk=task.pk).exists() for member in staff(task.project))
    if task.assignments.filter(skipped=True).count() >= SKIPS_THAT_PARK or not any(takers):
        Task.objects.filter(pk=task.pk).update(state=State.PARKED)


@transaction.atomic
def ask(assignment: Assignment, *, text: str, start: int = 0, end: int = 0) -> None:
    """Park a task with a question for a lead."""
    task = assignment.task
    if not 0 <= start <= end <= len(task.document.text):
        raise Refused("span_outside_text", _("The question's span is not inside the text.")).at(field="end")
    if _leave(assignment):
        # They stay its holder, or they could be handed the document's other opinion meanwhile.
        Task.objects.filter(pk=task.pk).update(state=State.PARKED, holder=assignment.user_id)
        Question.objects.create(task=task, asker_id=assignment.user_id, text=text, start=start, end=end)
    elif (
        purpose_of(task).can_wait and not task.questions.filter(asker=assignment.user_id, text=text).exists()
    ):
        raise Conflict("task_not_held", _("You can ask only about the task that you hold."))


def parked(member: Member) -> QuerySet[Task]:
    """Select the tasks that wait for a lead."""
    tasks = member.project.tasks.filter(state=State.PARKED)
    return tasks.select_related("document", "batch").prefetch_related("questions__asker").order_by("id")


def shows_text(task: Task) -> bool:
    """Say whether a parked task's text may be shown. A gold text is seen only in a task."""
    return task.document.split in OPEN_SPLITS


def _unpark(task: Task, member: Member, answer: str, outcome: str = "", **values: object) -> None:
    if not Task.objects.filter(pk=task.pk, state=State.PARKED).update(**values):
        raise Conflict("not_parked", _("Someone has already dealt with this task."))
    task.questions.filter(answerer=None).update(answer=answer, answerer=member.user, outcome=outcome)


def unheard(member: Member) -> QuerySet[Question]:
    """Select a member's questions whose task a lead has taken or excluded, and of which they have not read."""
    asked = Question.objects.filter(task__project=member.project_id, asker=member.user_id)
    return asked.exclude(outcome="").exclude(answerer=member.user_id).order_by("id")


def mark_heard(member: Member, *, last: int) -> None:
    """Note that a member has read the replies up to this one."""
    Question.objects.filter(pk__in=unheard(member).filter(pk__lte=last)).update(outcome="")


def _inherit_marks(task: Task, member: Member) -> None:
    """Start the lead from the asker's draft, unless the asker may still give the opinion that it is compared with."""
    asked = task.assignments.filter(user=task.holder_id).filter(draft__isnull=False).first()
    others = Task.objects.filter(document=task.document_id, state__in=Task.UNFINISHED).exclude(pk=task.pk)
    if asked is None or (task.blind and others.filter(purpose__in=Task.OPINIONS).exists()):
        return
    copied = {
        name: getattr(asked, name) for name in ("draft", "offered", "offered_relations", "offered_categories")
    }
    task.assignments.get_or_create(user=member.user, defaults=copied | {"started": timezone.now()})


@transaction.atomic
def send_back(task: Task, member: Member, *, answer: str = "") -> None:
    """Answer a parked task, and put it at the head of the asker's queue. A skipped one goes to anyone again."""
    if task.holder_id and not answer:
        raise Refused("no_answer", _("Write an answer to the question.")).at(field="answer")
    present = {each.user_id for each in staff(member.project)} | {member.user_id}
    asker = task.holder_id if task.holder_id in present else None
    priority = Task.Priority.FINISHING if asker else task.priority
    assignee = task.assignee_id if _is_for_experts(task) else asker
    _unpark(task, member, answer, state=State.OPEN, holder=None, assignee=assignee, priority=priority)
    if task.holder_id is None:
        task.assignments.update(skipped=False)


@transaction.atomic
def take_over(task: Task, member: Member, *, answer: str = "") -> None:
    """Give a parked task to the lead, with the asker's marks. The one that they held goes back to the queue."""
    if _is_for_experts(task) and task.assignee_id != member.user_id:
        raise Conflict(
            "experts_only",
            _("Only the experts chosen for this gold batch may label it. An admin can reassign it."),
        )
    if not fair_to(Task.objects.filter(pk=task.pk), member).exists():
        raise Conflict("own_work", _("You have worked on this document, so someone else must do this task."))
    end_leases(member.project.tasks.filter(holder=member.user_id))
    user, ends = member.user_id, lease_end(member.project)
    outcome = Question.Outcome.LABELLED
    _unpark(task, member, answer, outcome, state=State.OPEN, holder=user, assignee=user, lease_ends=ends)
    _inherit_marks(task, member)
    task.assignments.filter(user=user).update(skipped=False)


def exclude(task: Task, member: Member, *, answer: str = "") -> None:
    """Give up a parked task whose document is not fit to label."""
    with transaction.atomic():
        _unpark(task, member, answer, Question.Outcome.EXCLUDED, state=State.CANCELLED, holder=None)
        earlier = task.follows
        while earlier:  # nor may the answers that it was to check or replace be used
            Task.objects.filter(pk=earlier.pk).update(state=State.CANCELLED)
            earlier = earlier.follows
        if purpose_of(task).decides_document:
            lifecycle.exclude(task.document_id)
            transitions.withdraw(Task.objects.filter(document=task.document_id))
            audit.record(member.project, member.user, "document.excluded", document=task.document_id)
    if task.batch_id:
        transitions.advance(task.batch_id)


def settle(task: Task, member: Member, *, action: str, answer: str = "") -> None:
    """Deal with a parked task in one of the ways in ACTIONS."""
    if action == "answer":
        send_back(task, member, answer=answer)
    elif action == "label":
        take_over(task, member, answer=answer)
    else:
        exclude(task, member, answer=answer)
