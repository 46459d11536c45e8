"""The rounds of a batch of whole documents: second opinions, the sample, rework and disputes."""

import random

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.projects.access import staff
from annotator.projects.labels import label_set
from annotator.workflow.batches.gates import share_of
from annotator.workflow.batches.opinions import disputed, opinions
from annotator.workflow.batches.rework_hints import hints_for
from annotator.workflow.batches.rounds import Rounds
from annotator.workflow.models import Batch, Task
from annotator.workflow.tasks.eligibility import fair_to_someone
from annotator.workflow.tasks.states import cancel_tasks
from extraction.quality.votes import weighted_vote
from extraction.spans import Answer

Purpose, Status = Task.Purpose, Document.Status


class DocumentRounds(Rounds):
    def _first_tasks(self) -> QuerySet[Task]:
        firsts = self.batch.tasks.filter(round=1, purpose=Purpose.LABEL, second=False)
        return firsts.exclude(state=Task.State.CANCELLED)

    def documents(self) -> QuerySet[Document]:
        """Select the batch's documents, without those that a lead has excluded or that are held as close to gold.

        One whose first task was withdrawn stays out when it is let through again, as another batch may draw it.
        """
        documents = Document.objects.filter(pk__in=self._first_tasks().values("document"))
        return documents.exclude(split=Document.Split.HELD).exclude(status=Status.EXCLUDED)

    def _unchecked(self) -> QuerySet[Document]:
        """A checked document carries its checker's corrections; checking it again would flatter the batch."""
        checks = self.batch.tasks.filter(purpose=Purpose.CHECK).values("document")
        return self.documents().exclude(pk__in=checks).order_by("id")

    def has_work(self) -> bool:
        return self.documents().exists()

    def has_unchecked_work(self) -> bool:
        return self._unchecked().exists()

    def draw_second_opinions(self, count: int | None = None) -> None:
        """Draw them on documents that were never doubled or checked, and for which somebody is still blind."""
        batch = self.batch
        if batch.kind in (*Batch.DOUBLED, *Batch.ALREADY_LABELLED):
            return
        earlier = Task.objects.filter(Q(second=True) | Q(purpose__in=Task.CHECKS), document=OuterRef("pk"))
        tried = earlier.filter(Q(state=Task.State.DONE) | Q(batch=batch))
        fresh = list(self.documents().filter(~Exists(tried)).values_list("pk", flat=True))
        reasons = dict(self._first_tasks().values_list("document", "reason"))
        random.shuffle(fresh)
        wanted = share_of(batch.options.second_opinion_share, batch.size) if count is None else count
        details = {"second": True, "blind": True, "priority": Task.Priority.SECOND_OPINION}
        while wanted and fresh:
            size = min(wanted, 500)
            tasks = Task.objects.bulk_create(
                self.new_task(pk, reason=reasons[pk], **details) for pk in sorted(fresh[:size])
            )
            drawn = Task.objects.filter(pk__in=[task.pk for task in tasks])
            possible = fair_to_someone(batch.project, drawn)
            if len(possible) < len(tasks):
                drawn.exclude(pk__in=possible).delete()
            wanted, fresh = wanted - len(possible), fresh[size:]

    def replace_impossible_seconds(self) -> bool:
        """Draw again the second opinions for which nobody is blind any more. Returns whether there were any."""
        if self.batch.kind in Batch.DOUBLED or len(staff(self.batch.project)) < 2:
            return False
        seconds = self.batch.tasks.filter(second=True, state=Task.State.OPEN, assignee=None, holder=None)
        impossible = set(seconds.values_list("pk", flat=True)) - fair_to_someone(self.batch.project, seconds)
        if impossible:
            cancel_tasks(seconds.filter(pk__in=impossible))
            self.draw_second_opinions(len(impossible))
        return bool(impossible)

    def fill_sample(self) -> bool:
        if self.batch.kind in Batch.DOUBLED or not (missing := self.missing_checks()):
            return False
        doubled = self.batch.round_tasks().filter(second=True).values("document")
        single = list(
            self._unchecked().exclude(pk__in=doubled).exclude(final=None).values_list("pk", "final")
        )
        drawn = random.sample(single, min(missing, len(single)))
        Task.objects.bulk_create(
            self.new_task(pk, purpose=Purpose.CHECK, based_on_id=final) for pk, final in drawn
        )
        return bool(drawn)

    def draw_rework(self) -> None:
        """Send back first the documents with the most places to look at. The new sample stays random."""
        present = {member.user_id for member in staff(self.batch.project)}
        hints = hints_for(self.batch, self._unchecked())
        rows = self._unchecked().values_list("pk", "final", "final__author")
        Task.objects.bulk_create(
            self.new_task(
                pk,
                purpose=Purpose.REWORK,
                based_on_id=final,
                assignee_id=author if author in present else None,
                focus=hints[pk] or None,
            )
            for pk, final, author in sorted(rows, key=lambda row: -len(hints[row[0]]))
        )

    def raise_disputes(self) -> bool:
        """Make the adjudications.

        With three opinions or more, a dispute gets a proposal that weighs their authors over the whole round.
        """
        project, labels = self.batch.project, label_set(self.batch.project)
        if not (disputes := disputed(project, self.documents())):
            return False
        shared = opinions(project, self.batch.round_tasks().filter(document__in=self.documents()))
        proposals = {}
        if any(len(answers) > 2 for answers in shared.values()):
            for (key, answers), vote in zip(
                shared.items(), weighted_vote(list(shared.values())), strict=True
            ):
                if len(answers) > 2:
                    proposals[key[2]] = {"proposal": labels.pack(Answer(vote))[0]}
        Task.objects.bulk_create(
            self.new_task(pk, purpose=Purpose.ADJUDICATE, **proposals.get(pk, {})) for pk in disputes
        )
        return True

    def accept(self, review: str) -> None:
        """Accept its documents. After an override some may be disputed, and those wait for adjudication."""
        waiting = disputed(self.batch.project, self.documents())
        lifecycle.accept(self.documents().exclude(pk__in=waiting), review)

    def release(self) -> None:
        """Return untouched documents to the pool. Submitted work is kept, and the next batch takes it over."""
        batch = self.batch
        lifecycle.unqueue(self.documents())
        submitted = self.documents().filter(status=Status.SUBMITTED)
        is_spot_check = batch.kind == Batch.Kind.IMPORTED
        if is_spot_check and not any(verdict.failed for verdict in batch.verdicts.all()):
            lifecycle.accept(submitted, Document.Review.IMPORTED)
        elif batch.project.solo:  # no next batch comes: a person's work is final, and the rest is queued
            lifecycle.accept(submitted.filter(final__author__isnull=False), Document.Review.NONE)
            doubted = submitted.order_by("id").values_list("pk", "final") if is_spot_check else ()
            tasks = (Task(project=batch.project, document_id=pk, based_on_id=final) for pk, final in doubted)
            Task.objects.bulk_create(tasks, batch_size=500)
