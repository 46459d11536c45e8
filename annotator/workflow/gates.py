"""The counts of a batch's current round, and the gates that they must pass."""

from typing import Any

from django.db.models import QuerySet

from annotator.projects.labels import label_set
from annotator.workflow.models import Batch, Task
from annotator.workflow.opinions import agreement_of, opinions
from extraction.quality.corrections import Corrections, corrections


def round_tasks(batch: Batch) -> QuerySet[Task]:
    return batch.tasks.filter(round=batch.round).exclude(state=Task.State.CANCELLED)


def agreement_counts(batch: Batch) -> dict[str, Any]:
    agreement = agreement_of(opinions(batch.project, round_tasks(batch)).values())
    total = agreement.total
    return {
        "f1": total.f1,
        "documents": agreement.documents,
        "matched": total.matched,
        "entities": [total.found, total.expected],
    }


def spot_check_counts(batch: Batch) -> dict[str, Any]:
    labels = label_set(batch.project)
    checks = list(
        round_tasks(batch).filter(purpose=Task.Purpose.CHECK).select_related("based_on", "annotation")
    )
    found = [
        corrections(t.based_on.answer(labels), t.annotation.answer(labels))
        for t in checks
        if t.based_on and t.annotation
    ]
    total = sum(found, Corrections())
    counts = {
        "sample": len(checks),
        "checked": len(found),
        "entities": total.entities,
        "errors": total.errors,
    }
    return counts | vars(total) | {"rate": total.errors / total.entities if total.entities else None}


def round_counts(batch: Batch) -> dict[str, Any]:
    return {"agreement": agreement_counts(batch), "spot_check": spot_check_counts(batch)}


def agreement_too_low(batch: Batch, agreement: dict[str, Any]) -> bool:
    return agreement["f1"] is not None and agreement["f1"] < batch.options.min_agreement


def failed_gates(batch: Batch, counts: dict[str, Any]) -> list[str]:
    if batch.kind in Batch.DOUBLED:
        return []  # every dispute is adjudicated, so low agreement spoils nothing
    check, limit = counts["spot_check"], batch.options.max_error_rate
    gates = {
        "agreement": agreement_too_low(batch, counts["agreement"]),
        "entities": check["errors"] / max(check["entities"], 1) > limit,
        "relations": check["relation_errors"] / max(check["relations"], 1) > limit,
    }
    return [gate for gate, failed in gates.items() if failed]
