"""Adding newer labels to accepted work. In a team it waits for its batch to pass.

It changes no other label, but for a category whose group allows only one and has gained a new one.
"""

from collections.abc import Collection, Set

from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.projects.comparison import same_answer
from annotator.projects.labels import LabelSet, label_set
from annotator.workflow.corrections.fixes import answer_of, locked_final
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes.base import GatedWork, Outcome, StartingPoint, Submission, based_on, is_gated
from extraction.errors import Refused
from extraction.spans import Answer, Category, Span


def overlay(base: Answer, addition: Answer, names: Set[str], seen: Collection[Span]) -> Answer:
    """Take the marks with these labels from `addition`, and all others from `base`.

    `seen` is what the addition's author was shown. Whatever else `base` has gained since, by a fix, stays.
    """
    kept = {span for span in base.entities if span.label not in names or span not in seen}
    taken = {(span.start, span.end) for span in kept if span not in addition.entities}
    added = {
        span for span in addition.entities if span.label in names and (span.start, span.end) not in taken
    }
    old = [
        (head, label, tail)
        for head, label, tail in base.triples()
        if label not in names and {head, tail} <= kept
    ]
    new = [
        (head, label, tail)
        for head, label, tail in addition.triples()
        if {head.label, label, tail.label} & names
    ]
    categories = [category for category in base.categories if category.label not in names]
    categories += [category for category in addition.categories if category.label in names]
    return answer_of(kept | added, old + new, categories)


def laid_on(labels: LabelSet, final: Annotation, revision: Annotation, names: Set[str]) -> Answer:
    """Do the same with a stored backfill, over the document's final revision."""
    seen = labels.unpack(revision.suggested + revision.entities, []).entities
    return overlay(final.answer(labels), revision.answer(labels), names, seen)


class Backfill(GatedWork):
    shown_as = "backfill"
    decides_document = False
    checked_by: str = Task.Purpose.FILL_CHECK

    def accepted(self, task: Task) -> Annotation:
        """Give the revision that the backfill adds to."""
        return based_on(task)

    def sought(self, task: Task) -> frozenset[str]:
        """Name the labels that the task may change. A new category can only be chosen in place of its rival."""
        labels = label_set(task.project)
        return labels.with_rivals(labels.unknown(self.accepted(task).covered))

    def start(self, task: Task) -> StartingPoint:
        labels, sought = label_set(task.project), self.sought(task)
        final = task.document.final or based_on(task)
        if task.follows and task.follows.annotation:
            answer = laid_on(labels, final, task.follows.annotation, sought)
        else:
            candidates = [row for row in task.focus or () if labels.names.get(row["label"]) in sought]
            spans = [row for row in candidates if "start" in row]
            categories = [row for row in candidates if "start" not in row]
            answer = labels.unpack(final.entities + spans, final.relations, final.categories + categories)
        return StartingPoint(task, answer, {"editable_labels": sorted(sought)})

    def unasked(self, task: Task) -> frozenset[str]:
        return label_set(task.project).unknown(()) - self.sought(task)

    def completed(self, assignment: Assignment, sent: Answer) -> Answer:
        """Put back the marks that it cannot remove, which a program may have left out."""
        task, sought = assignment.task, self.sought(assignment.task)
        labels = label_set(task.project)
        shown = self.answer_given(task) if task.annotation_id else labels.unpack(assignment.offered, [])
        left_out = [
            s for s in (shown or Answer()).entities if s.label not in sought and s not in sent.entities
        ]
        marked = {(span.start, span.end) for span in sent.entities if span.label in sought}
        for span in left_out:
            if (span.start, span.end) in marked:
                message = _(
                    "A backfill only adds labels, so it cannot replace %(label)s at %(start)s–%(end)s. A lead can fix that."
                )
                raise Refused("not_editable", message, label=span.label, start=span.start, end=span.end).at(
                    field="entities"
                )
        categories = [*sent.categories, *self._unreplaced(task, sent)]
        return answer_of([*sent.entities, *left_out], sent.triples(), categories)

    def _unreplaced(self, task: Task, sent: Answer) -> list[Category]:
        """The accepted rivals of a new category, where the submit has chosen none in their place."""
        labels, accepted = label_set(task.project), self.accepted(task)
        old = self.sought(task) - labels.unknown(accepted.covered)
        kept = old - labels.with_rivals(category.label for category in sent.categories)
        standing = (task.document.final or accepted).answer(labels).categories
        return [category for category in standing if category.label in kept]

    def laid_over(self, submission: Submission, final: Annotation) -> Answer:
        """Give the final revision with the submit's marks of the sought labels, whatever else it sent."""
        task, labels = submission.task, submission.labels
        earlier = self.answer_given(task) if task.annotation_id else None
        seen = [*labels.unpack(submission.assignment.offered, []).entities, *(earlier or Answer()).entities]
        return overlay(final.answer(labels), submission.answer, self.sought(task), seen)

    def store(self, submission: Submission) -> Outcome:
        task, final = submission.task, locked_final(submission.task.document_id)
        fillable = {label.pk for label in submission.labels.entities + submission.labels.categories}
        covered = [*final.covered, *submission.marked, *(submission.on_screen & fillable)]
        revision = submission.add_revision(covered, self.laid_over(submission, final))
        if not is_gated(task):
            lifecycle.correct(task.document_id, revision.pk)
        return Outcome(revision)

    def repeats(self, task: Task, answer: Answer) -> bool:
        given = self.answer_given(task) or Answer()
        return same_answer(
            label_set(task.project), given, overlay(given, answer, self.sought(task), given.entities)
        )

    def accept(self, task: Task, review: str) -> None:
        accepted = Document.objects.filter(pk=task.document_id, status=Document.Status.ACCEPTED)
        if (revision := task.annotation) is None or not accepted.exists():
            return
        labels, final = label_set(task.project), locked_final(task.document_id)
        if not (new := labels.unknown(final.covered) - labels.unknown(revision.covered)):
            return
        answer = laid_on(labels, final, revision, labels.with_rivals(new))
        if final.pk > revision.pk or not same_answer(labels, answer, revision.answer(labels)):
            revision = Annotation(  # the document has been fixed meanwhile
                document_id=task.document_id,
                author_id=revision.author_id,
                purpose=revision.purpose,
                covered=labels.covered(labels.unknown([*final.covered, *revision.covered])),
                guideline_version=revision.guideline_version,
                **labels.pack(answer)._asdict(),
            )
            revision.save()
        lifecycle.correct(task.document_id, revision.pk)
        if review == Document.Review.OVERRIDE:
            lifecycle.accept(accepted.filter(review=Document.Review.BATCH), review)
