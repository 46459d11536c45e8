"""The demo's simulated members, whose work goes through the real gates."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import Q

from annotator.accounts.models import User
from annotator.accounts.services import add_user
from annotator.corpus.models import Document
from annotator.guidelines.services import add_hard_case
from annotator.projects.access import staff
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.projects.services import set_member
from annotator.quality.gold import seal
from annotator.workflow.batches.create import create_batches
from annotator.workflow.batches.transitions import advance
from annotator.workflow.models import Assignment, Batch, Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.purposes.base import Submission
from extraction.spans import Answer, Example, Span

Kind, Purpose = Batch.Kind, Task.Purpose
Cast = Mapping[str, str]  # each simulated member's role
CASTS = {
    "zh": {"sim-模拟甲": "annotator", "sim-模拟乙": "annotator", "sim-模拟质检": "checker"},
    "en": {"sim-annotator-a": "annotator", "sim-annotator-b": "annotator", "sim-checker": "checker"},
}
# Each batch, and in one answer of how many each annotator slips (0: never). Whatever is drawn, they end as noted.
STORY = (
    (Kind.PILOT, 25, (3, 1)),  # the guideline looks ambiguous
    (Kind.PILOT, 25, (0, 10)),  # passes
    (Kind.GOLD, 20, (0, 10)),
    (Kind.REGULAR, 110, (0, 40)),  # accepted
    (Kind.REGULAR, 40, (0, 1)),  # returned
)
VISITORS = 60  # documents


class Simulation:
    def __init__(self, project: Project, cast: Sequence[User], truth: Sequence[Example]) -> None:
        self.project, self.labels = project, label_set(project)
        self.truth, self.rng = {example.text: example.entities for example in truth}, random.Random(7)
        self.answers = Counter[User]()
        *self.annotators, self.checker = cast

    def knows(self, document: Document) -> bool:
        """Say whether the right answer to a document is known.

        The visitor may have imported other texts, or changed the labels.
        """
        names = {label.name for label in self.labels.entities}
        return document.text in self.truth and all(span.label in names for span in self.truth[document.text])

    def _slip(self, entities: Sequence[Span]) -> list[Span]:
        """One entity is missed, cut short or mislabelled."""
        if not entities:
            return []
        span = self.rng.choice(entities)
        other = self.rng.choice([label.name for label in self.labels.entities if label.name != span.label])
        instead = self.rng.choice([[], [replace(span, end=span.end - 1)], [replace(span, label=other)]])
        return sorted([each for each in entities if each != span] + instead)

    def _author(self, task: Task) -> User:
        if purpose_of(task).permission == "check":
            return self.checker
        return task.assignee or self.annotators[(task.document_id + task.second) % 2]

    def do(self, task: Task, slips: Mapping[User, int]) -> None:
        """Do a task.

        As a submit, but with no lease and no request, so that the visitor need not wait for 400 of them.
        """
        task.project, author = self.project, self._author(task)
        entities = self.truth[task.document.text]
        self.answers[author] += 1
        if slips.get(author) and self.answers[author] % slips[author] == 0:
            entities = self._slip(entities)
        purpose = purpose_of(task)
        offered = purpose.start(task).answer if author != self.checker else Answer()
        assignment = Assignment(task=task, user=author, offered=self.labels.pack(offered)[0])
        seconds = self.rng.uniform(4, 8) + 4 * len(set(entities) ^ set(offered.entities))
        member = Member(project=self.project, user=author)
        outcome = purpose.store(Submission(member, assignment, Answer(entities), {}, 1, seconds))
        task.state, task.holder, task.annotation, task.counts = (
            Task.State.DONE,
            author,
            outcome.annotation,
            outcome.counts,
        )
        task.save(update_fields=["state", "holder", "annotation", "counts"])
        if not task.second:
            Document.objects.filter(pk=task.document_id).update(
                meta=task.document.meta | {"labels": "simulated"}
            )

    def first_round(self, visitor: Member, kind: str, size: int, slips: Sequence[int]) -> Batch:
        """Make a batch, and play it up to its first verdict."""
        people = [user.username for user in self.annotators] if kind in Batch.DOUBLED else []
        (batch,) = create_batches(visitor, size=size, kind=kind, people=people)
        self.answers.clear()
        waiting = batch.tasks.filter(state=Task.State.OPEN, round=1).select_related("document", "assignee")
        while tasks := list(waiting.order_by("id")):
            for task in tasks:
                self.do(task, dict(zip(self.annotators, slips, strict=True)))
            advance(batch.pk)
        return batch


def _enrol(visitor: Member, name: str, role: str) -> User:
    """The account has no password, so nobody can sign in with it."""
    user = User.objects.filter(username=name).first() or add_user(username=name)
    set_member(project=visitor.project, user=user, role=role, actor=visitor.user)
    return user


@transaction.atomic
def simulate(visitor: Member, truth: Sequence[Example], cast: Cast) -> None:
    """Play the demo's past, and end with a batch for the visitor to label."""
    simulation = Simulation(visitor.project, [_enrol(visitor, *member) for member in cast.items()], truth)
    pilot, *_later = [simulation.first_round(visitor, *batch) for batch in STORY]
    disputed = pilot.tasks.filter(purpose=Purpose.ADJUDICATE, document__split=Document.Split.POOL)
    for task in disputed.order_by("id")[:2]:
        add_hard_case(visitor, task.document)
    seal(visitor)
    create_batches(visitor, size=VISITORS, people=[visitor.user.username])


def follow_the_visitor(project: Project, truth: Callable[[], Sequence[Example]], cast: Cast) -> None:
    """Give second opinions and spot checks for the visitor's work, until another person joins."""
    waiting = project.tasks.filter(
        Q(purpose=Purpose.LABEL, second=True) | Q(purpose=Purpose.CHECK),
        Q(assignee=None) | Q(assignee__username__in=cast),
        state=Task.State.OPEN,
        holder=None,
        document__status=Document.Status.SUBMITTED,
    ).exclude(document__final__author__username__in=cast)
    people = {member.user.username: member.user for member in staff(project)}
    if not (cast.keys() < people.keys() and len(people) == len(cast) + 1 and waiting.exists()):
        return
    simulation = Simulation(project, [people[name] for name in cast], truth())
    with transaction.atomic():
        rows = waiting.select_for_update(of=["self"]).select_related("document")
        tasks = [task for task in rows if simulation.knows(task.document)]
        for task in tasks:
            simulation.do(task, {})
    for batch in {task.batch_id for task in tasks if task.batch_id}:
        advance(batch)
