"""The one round of a machine batch: a sample is checked, and either proves the batch or sends it back to the pool."""

from django.db.models import Exists, OuterRef, QuerySet

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.workflow.batches.document_rounds import DocumentRounds
from annotator.workflow.batches.gates import samples_by_kind
from annotator.workflow.models import Task
from extraction.chunks import chunks
from extraction.quality.proof import is_settled

Review = Document.Review


class MachineRounds(DocumentRounds):
    may_be_returned = False

    def sample_size(self) -> int:
        """Give the size of the sample at this look, or at the next if this one has settled nothing.

        The looks were fixed with the cut. A sample that grew until it passed would prove nothing.
        """
        looks: list[int] = self.batch.plan["looks"]
        samples = list(samples_by_kind(self.batch).values())
        checked = len(samples[0])
        if checked in looks and is_settled(samples, self.batch.max_error_rate, len(looks)):
            return checked
        return next((size for size in looks if size > checked), looks[-1])

    def raise_disputes(self) -> bool:
        return False

    def _keep_the_sample(self, review: str) -> None:
        checks = self.batch.tasks.filter(purpose=Task.Purpose.CHECK, state=Task.State.DONE)
        checked = self.documents().filter(pk__in=list(checks.values_list("document", flat=True)))
        lifecycle.accept(checked.filter(status=Document.Status.SUBMITTED), review)

    def machine_work(self) -> QuerySet[Document]:
        """Select the documents that still stand on this batch's answers. A later batch may have taken others again."""
        own = self.batch.tasks.filter(document=OuterRef("pk"), purpose=Task.Purpose.LABEL).exclude(
            annotation=None
        )
        return Document.objects.filter(Exists(own), project=self.batch.project_id, review=Review.MACHINE)

    def accept(self, review: str) -> None:
        self._keep_the_sample(review)
        lifecycle.accept(self.machine_work(), Review.MACHINE)

    def release(self) -> None:
        """Keep what was checked, and return the rest to the pool. Where a person has changed it since, that is kept too."""
        batch = self.batch
        self._keep_the_sample(Review.NONE)
        rows = list(self.machine_work().order_by("id").values_list("pk", "final", "final__purpose"))
        touched = {pk: final for pk, final, purpose in rows if purpose != Annotation.BY_MACHINE}
        for part in chunks(touched, 500):
            lifecycle.doubt(Document.objects.filter(pk__in=part))
        if batch.project.solo:  # no next batch comes to take them over
            tasks = (
                Task(project=batch.project, document_id=pk, based_on_id=final)
                for pk, final in touched.items()
            )
            Task.objects.bulk_create(tasks, batch_size=500)
        for part in chunks((pk for pk, _final, _purpose in rows if pk not in touched), 500):
            # The tasks stay, as the record of which documents the batch had.
            Task.objects.filter(document__in=part, annotation__purpose=Annotation.BY_MACHINE).update(
                annotation=None
            )
            unused = lifecycle.unused_machine_answers(part)
            Task.objects.filter(document__in=part, based_on__in=unused).update(based_on=None)
            lifecycle.forget_machine_answers(part)
