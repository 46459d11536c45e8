"""Adding newer labels to accepted work. It changes no other label, and in a team waits for its batch to pass."""

from collections.abc import Set

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.projects.comparison import same_answer
from annotator.projects.labels import LabelSet, label_set
from annotator.workflow.corrections.fixes import answer_of, locked_final
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import Outcome, OwnWork, StartingPoint, Submission, based_on, is_gated
from extraction.spans import Answer, Span


def overlay(labels: LabelSet, base: Answer, addition: Answer, names: Set[str]) -> Answer:
    """Take the marks with these labels from `addition`, and all others from `base`."""
    kept = [span for span in base.entities if span.label not in names]
    # What has been marked since the addition was made keeps its span to itself.
    taken = {(span.start, span.end) for span in kept if span not in addition.entities}
    added = [
        span for span in addition.entities if span.label in names and (span.start, span.end) not in taken
    ]

    def is_new(head: Span, label: str, tail: Span) -> bool:
        return not names.isdisjoint((head.label, label, tail.label))

    triples = [triple for triple in base.triples() if not is_new(*triple)]
    return answer_of(kept + added, triples + [triple for triple in addition.triples() if is_new(*triple)])


class Backfill(OwnWork):
    shown_as = "backfill"
    decides_document = False
    checked_by: str = Task.Purpose.FILL_CHECK

    def sought(self, task: Task) -> frozenset[str]:
        """Name the labels that the task may change."""
        return label_set(task.project).unknown(based_on(task).covered)

    def start(self, task: Task) -> StartingPoint:
        labels, sought = label_set(task.project), self.sought(task)
        final = task.document.final or based_on(task)
        if task.follows and task.follows.annotation:
            answer = overlay(labels, final.answer(labels), task.follows.annotation.answer(labels), sought)
        else:
            candidates = [row for row in task.focus or () if labels.names.get(row["label"]) in sought]
            answer = labels.unpack(final.entities + candidates, final.relations)
        return StartingPoint(task, answer, {"editable_labels": sorted(sought)})

    def laid_over(self, submission: Submission, final: Annotation) -> Answer:
        """Give the final revision with the submit's marks of the sought labels, whatever else it sent."""
        labels, sought = submission.labels, self.sought(submission.task)
        offered = labels.unpack(submission.assignment.offered, [])
        # As the person saw it: a program may leave out the entities that it cannot change.
        seen = answer_of(
            {*submission.answer.entities, *(s for s in offered.entities if s.label not in sought)},
            submission.answer.triples(),
        )
        return overlay(labels, final.answer(labels), seen, sought)

    def store(self, submission: Submission) -> Outcome:
        task, final = submission.task, locked_final(submission.task.document_id)
        entity_labels = {label.pk for label in submission.labels.entities}
        covered = [*final.covered, *submission.marked, *(submission.on_screen & entity_labels)]
        revision = submission.add_revision(covered, self.laid_over(submission, final))
        if not is_gated(task):
            lifecycle.correct(task.document_id, revision.pk)
        return Outcome(revision)

    def repeats(self, task: Task, answer: Answer) -> bool:
        labels, given = label_set(task.project), self.answer_given(task) or Answer()
        sent = answer_of(
            {*answer.entities, *(s for s in given.entities if s.label not in self.sought(task))},
            answer.triples(),
        )
        return same_answer(labels, given, overlay(labels, given, sent, self.sought(task)))

    def accept(self, task: Task, review: str) -> None:
        accepted = Document.objects.filter(pk=task.document_id, status=Document.Status.ACCEPTED)
        if (revision := task.annotation) is None or not accepted.exists():
            return
        labels, final = label_set(task.project), locked_final(task.document_id)
        if not (new := labels.unknown(final.covered) - labels.unknown(revision.covered)):
            return
        answer = overlay(labels, final.answer(labels), revision.answer(labels), new)
        if final.pk > revision.pk or not same_answer(labels, answer, revision.answer(labels)):
            revision = Annotation(  # the document has been fixed meanwhile
                document_id=task.document_id,
                author_id=revision.author_id,
                purpose=revision.purpose,
                covered=labels.covered(labels.unknown([*final.covered, *revision.covered])),
                guideline_version=revision.guideline_version,
            )
            revision.entities, revision.relations = labels.pack(answer)
            revision.save()
        lifecycle.correct(task.document_id, revision.pk)
        if review == Document.Review.OVERRIDE:
            lifecycle.accept(accepted.filter(review=Document.Review.BATCH), review)
