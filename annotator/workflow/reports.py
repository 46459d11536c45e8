"""Batches and agreement, as the pages and the API show them."""

from typing import Any

from django.db.models import Count, Q

from annotator.projects.models import Project
from annotator.workflow.gates import round_counts, round_tasks
from annotator.workflow.models import Batch, Task
from annotator.workflow.opinions import agreement_of, opinions
from extraction.quality.scores import Tally


def show_batch(batch: Batch) -> dict[str, Any]:
    """`agreement` and `spot_check` are those of the latest verdict, until the next round's checks start."""
    verdicts = sorted(batch.verdicts.all(), key=lambda verdict: verdict.round)
    judged = verdicts and (verdicts[-1].round == batch.round or batch.state == Batch.State.RETURNED)
    tasks = round_tasks(batch).aggregate(total=Count("id"), done=Count("id", filter=Q(state=Task.State.DONE)))
    shown = {name: getattr(batch, name) for name in ("id", "number", "kind", "state", "size", "round")}
    shown |= {
        "tasks": tasks,
        "verdicts": [{"round": v.round, "failed": v.failed} | v.counts for v in verdicts],
    }
    return shown | (verdicts[-1].counts if judged else round_counts(batch))


def _show_tally(tally: Tally) -> dict[str, Any]:
    return {"f1": tally.f1, "matched": tally.matched, "entities": [tally.found, tally.expected]}


def agreement_report(project: Project) -> dict[str, Any]:
    agreement = agreement_of(opinions(project, project.tasks.all()).values())
    return _show_tally(agreement.total) | {
        "documents": agreement.documents,
        "pairs": [
            {"authors": pair, "documents": agreement.shared[pair]} | _show_tally(tally)
            for pair, tally in sorted(agreement.pairs.items())
        ],
        "labels": [
            {"label": label} | _show_tally(tally) for label, tally in sorted(agreement.labels.items())
        ],
    }
