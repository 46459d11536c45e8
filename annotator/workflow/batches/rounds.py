"""The tasks that a batch's rounds add: second opinions, the sample, rework and disputes."""

import random
from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.projects.access import staff
from annotator.projects.labels import label_set
from annotator.workflow.batches.gates import round_tasks, sample_size, share_of
from annotator.workflow.batches.opinions import opinions
from annotator.workflow.models import Batch, Task
from extraction.quality.agreement import agree
from extraction.quality.votes import weighted_vote
from extraction.spans import Answer

Purpose = Task.Purpose


def _draw(rows: Sequence[Any], count: int) -> list[Any]:
    return random.sample(rows, max(min(count, len(rows)), 0))


def _task(batch: Batch, document_id: int, **details: Any) -> Task:
    details.setdefault("priority", Task.Priority.FINISHING)
    return Task(
        project_id=batch.project_id, batch=batch, round=batch.round, document_id=document_id, **details
    )


def documents_of(batch: Batch) -> QuerySet[Document]:
    """Without those that a lead has excluded, or that have been held out as close to gold.

    One whose first task was withdrawn stays out when it is let through again, as another batch may draw it.
    """
    firsts = batch.tasks.filter(round=1, purpose=Purpose.LABEL, second=False).exclude(
        state=Task.State.CANCELLED
    )
    documents = Document.objects.filter(pk__in=firsts.values("document"))
    return documents.exclude(split=Document.Split.HELD).exclude(status=Document.Status.EXCLUDED)


def unchecked(batch: Batch) -> QuerySet[Document]:
    """A checked document carries its checker's corrections; checking it again would flatter the batch."""
    checks = batch.tasks.filter(purpose=Purpose.CHECK).values("document")
    return documents_of(batch).exclude(pk__in=checks).order_by("id")


def draw_second_opinions(batch: Batch, people: Sequence[int | None] = (None,)) -> None:
    """From the documents that only their author has worked on, so that anyone else is blind."""
    if batch.kind == Batch.Kind.IMPORTED:
        return
    seen = batch.tasks.filter(second=True).values("document")
    fresh = list(unchecked(batch).exclude(pk__in=seen).values_list("pk", flat=True))
    share = 1 if batch.kind in Batch.DOUBLED else batch.options.second_opinion_share
    firsts = batch.tasks.filter(round=1, second=False, purpose=Purpose.LABEL)
    reasons = dict(firsts.values_list("document", "reason"))
    details = {"second": True, "priority": Task.Priority.SECOND_OPINION}
    Task.objects.bulk_create(
        _task(batch, pk, reason=reasons[pk], assignee_id=person, **details)
        for pk in sorted(_draw(fresh, share_of(share, batch.size)))
        for person in people
    )


def fill_sample(batch: Batch) -> bool:
    """Draws the round's sample. Later it only replaces what was withdrawn unchecked. Says whether it drew."""
    if batch.kind in Batch.DOUBLED:
        return False
    tasks = round_tasks(batch)
    doubled = tasks.filter(second=True).values("document")
    single = unchecked(batch).exclude(pk__in=doubled).exclude(final=None).values_list("pk", "final")
    missing = sample_size(batch.options, batch.size) - tasks.filter(purpose=Purpose.CHECK).count()
    drawn = _draw(list(single), missing) if missing > 0 else []
    Task.objects.bulk_create(
        _task(batch, pk, purpose=Purpose.CHECK, based_on_id=final) for pk, final in drawn
    )
    return bool(drawn)


def draw_rework(batch: Batch) -> None:
    """Each unchecked document, to its author if they are still here."""
    present = {member.user_id for member in staff(batch.project)}
    Task.objects.bulk_create(
        _task(
            batch,
            pk,
            purpose=Purpose.REWORK,
            based_on_id=final,
            assignee_id=author if author in present else None,
        )
        for pk, final, author in unchecked(batch).values_list("pk", "final", "final__author")
    )


def raise_disputes(batch: Batch) -> None:
    """Where there are three opinions or more, with a proposal that weighs their authors over the whole round."""
    shared = opinions(batch.project, round_tasks(batch).filter(document__in=documents_of(batch)))
    crowded = {key: answers for key, answers in shared.items() if len(answers) > 2}
    labels = label_set(batch.project)
    votes = dict(zip(shared, weighted_vote(list(shared.values())), strict=True)) if crowded else {}
    Task.objects.bulk_create(
        _task(
            batch,
            key[2],
            purpose=Purpose.ADJUDICATE,
            **({"proposal": labels.pack(Answer(votes[key]))[0]} if key in crowded else {}),
        )
        for key, (first, *others) in shared.items()
        if not all(agree(first, other) for other in others)
    )
