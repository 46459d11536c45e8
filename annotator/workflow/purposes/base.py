"""The interface behind which each purpose keeps its rules."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from django.utils.translation import ngettext_lazy

from annotator.corpus.models import Annotation, Document
from annotator.projects.comparison import same_answer
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Member, Permission
from annotator.web.errors import Conflict
from annotator.web.prepared import store
from annotator.workflow.models import Assignment, Batch, Task
from extraction.spans import Answer, Category

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


@dataclass(frozen=True)
class StartingPoint:
    """What the editor opens a task with."""

    task: Task
    answer: Answer
    extras: Mapping[str, Any] = field(default_factory=dict)  # what only this purpose shows


@dataclass(frozen=True)
class Submission:
    """One submit that counts. `extras` may hold the labels `covered`, a check's `notes` or a `hard_case`."""

    member: Member
    assignment: Assignment
    answer: Answer
    extras: Mapping[str, Any]
    guideline_version: int
    seconds: float | None  # none: it revises an earlier submit

    @property
    def task(self) -> Task:
        return self.assignment.task

    @property
    def labels(self) -> LabelSet:
        return label_set(self.member.project)

    @property
    def marked(self) -> set[int]:
        """The ids of the labels that the answer uses."""
        return self.labels.pack(self.answer).label_ids

    @property
    def on_screen(self) -> set[int]:
        """The ids of the labels that the person could look for."""
        shown = self.extras.get("covered")
        return set(self.labels.covered() if shown is None else shown) | self.marked

    def covered_after(self, earlier: Annotation) -> list[int]:
        """List the labels covered after going over earlier work: its own, and any that is now first marked.

        Choosing a category of a group that allows one answers the whole group.
        """
        labels, new = self.labels, self.marked - earlier.marks.label_ids
        answered = labels.with_rivals(label.name for label in labels.categories if label.pk in new)
        return [*earlier.covered, *new, *(label.pk for label in labels.categories if label.name in answered)]

    def add_revision(self, covered: Iterable[int], answer: Answer | None = None) -> Annotation:
        """Store the answer, or another in its place, as a revision that is not yet final."""
        annotation = Annotation(
            document_id=self.task.document_id,
            author_id=self.assignment.user_id,
            purpose=self.task.purpose,
            **self.labels.pack(self.answer if answer is None else answer)._asdict(),
            covered=self.labels.covered(self.labels.unknown(covered)),
            suggested=self.assignment.offered,
            seconds=self.seconds,
            guideline_version=self.guideline_version,
        )
        store(annotation)
        return annotation


@dataclass(frozen=True)
class Outcome:
    """What a submit leaves on its task."""

    annotation: Annotation | None = None
    counts: Mapping[str, Any] | None = None


class TaskPurpose:
    """The rules of one kind of task. The defaults suit work that is done once, by whoever may check."""

    shown_as: str  # its name in the API, which tells the editor how to behave
    permission: Permission = "check"  # to get it from the queue
    assignable_to: Permission = "label"  # to be given it by name
    ledger_stage = ""  # the ledger's column that pays for it; none: it counts among the other tasks
    decides_document = True  # a lead who finds it unfit excludes the document, and not only the task
    may_be_replaced = False  # by a known answer
    can_wait = True  # a skip or a question puts it off; or else they drop it
    checked_by = ""  # in a batch of partial answers, the purpose of its spot check
    # What is said when no member can do it.
    need = ngettext_lazy(
        "%(count)s task needs one more annotator, or must be reassigned.",
        "%(count)s tasks need one more annotator, or must be reassigned.",
        "count",
    )

    def fair_to(self, who: Eligibility, user: int) -> Q:
        """Match the tasks that a person is independent enough for. Not even a lead can waive this."""
        return Q()

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        """Match those of them that the queue hands out unasked. None: they go only to someone who is named."""
        return Q()

    def start(self, task: Task) -> StartingPoint:
        """Say what the editor starts from."""
        raise NotImplementedError

    def stands_alone(self, task: Task) -> bool:
        """Say whether its answer must neither see others' work nor shape it."""
        return task.blind

    def check_can_leave(self) -> None:
        """Refuse a skip or a question, if it allows none."""

    def unasked(self, task: Task) -> frozenset[str]:
        """Name the labels that the task need not look for, so that none of them is required of it."""
        return label_set(task.project).unknown(task.based_on.covered) if task.based_on else frozenset()

    def standing_categories(self, assignment: Assignment) -> Sequence[Category]:
        """Give the categories that a submit keeps if it says nothing of them. A machine's guess is not kept."""
        task = assignment.task
        answer = self.answer_given(task) if task.state == Task.State.DONE else None
        answer = answer or label_set(task.project).unpack(*assignment.offered_marks)
        return [category for category in answer.categories if category.confidence is None]

    def completed(self, assignment: Assignment, sent: Answer) -> Answer:
        """Add to a submitted answer what the task may not change, before the project's rules are checked."""
        return sent

    def obstacle_at_hand(self, task: Task, status: str) -> Conflict | None:
        """Say why a task that was opened from a list cannot count, now that its document has this status."""
        raise NotImplementedError

    def store(self, submission: Submission) -> Outcome:
        """Write what a submit changes, inside its transaction."""
        raise NotImplementedError

    def after_storing(self, member: Member) -> None:
        """Do what follows once the task is done, in the same transaction."""

    def leads_on(self) -> bool:
        """Say whether a submit is answered with the next task of the queue."""
        return True

    def reply(self, member: Member, task: Task, answer: Answer) -> dict[str, Any]:
        """Give what the reply to a submit holds beside the next task."""
        return {}

    def answer_given(self, task: Task) -> Answer | None:
        """Read the latest answer to a task that is done."""
        return task.annotation.answer(label_set(task.project)) if task.annotation else None

    def repeats(self, task: Task, answer: Answer) -> bool:
        """Say whether a submit on a done task only sends its answer again."""
        given = self.answer_given(task)
        return given is not None and same_answer(label_set(task.project), given, answer)

    def may_revise(self, task: Task) -> bool:
        """Say whether its author may still change a done task. Call it in a transaction."""
        return False

    def amend(self, check: Task, lead: Member, change: Callable[[Answer], Answer]) -> None:
        """Apply an upheld appeal against a spot check of this kind, wherever its answer now stands."""

    def accept(self, task: Task, review: str) -> None:
        """Put a partial answer into effect, as its batch is accepted."""


class GatedWork(TaskPurpose):
    """Work that annotators do, and that a gate checks afterwards."""

    permission: Permission = "label"

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        return None if who.only_checker else Q()  # nobody could spot-check theirs

    def answer_given(self, task: Task) -> Answer | None:
        # Where there are no gates, the final revision is theirs too, and may hold a later fix or backfill.
        revision = task.annotation if is_gated(task) else task.document.final
        return revision.answer(label_set(task.project)) if revision else None

    def may_revise(self, task: Task) -> bool:
        """Allow it until the sample is drawn; and where there are no gates, always."""
        if task.batch is None or not task.batch.gated:
            is_gold = task.document.split == Document.Split.GOLD
            may_be_sealed = is_gold and task.batch is not None and not task.batch.is_open
            return task.project.solo and not may_be_sealed
        batch = Batch.locked(task.batch.pk)
        labelling = batch.state in (Batch.State.LABELLING, Batch.State.RETURNED)
        return labelling and batch.round == task.round and not batch.exhausted


def is_gated(task: Task) -> bool:
    """Say whether a task's answer must pass a gate before it counts."""
    return task.batch.gated if task.batch else not task.project.solo


def based_on(task: Task) -> Annotation:
    """Give the revision that a task checks, reworks or is graded by."""
    assert task.based_on is not None
    return task.based_on
