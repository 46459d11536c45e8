"""What a data card says about quality. It holds no text."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Q

from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.guidelines.selectors import current, hard_cases
from annotator.projects.models import Project
from annotator.quality.gold import gold_status
from annotator.quality.reports.agreement import agreement_report, shared_documents
from annotator.workflow.batches.gates import spot_check_counts
from annotator.workflow.batches.pilots import pilot_status
from annotator.workflow.models import Batch


def _some(figures: Mapping[str, Any], *names: str) -> dict[str, Any]:
    return {name: figures[name] for name in names}


def quality_card(project: Project) -> dict[str, Any]:
    """Gather the figures that vouch for the dataset.

    The spot check's figures are those of every round of the accepted batches, the failed ones too.
    """
    guideline = current(project)
    accepted = project.batches.filter(state=Batch.State.ACCEPTED)
    check = spot_check_counts(project.tasks.filter(batch__in=accepted))
    overrides = accepted.exclude(overrider=None).order_by("number")
    return {
        "guideline_version": guideline.version if guideline else 0,
        "hard_cases": hard_cases(project).count(),
        "pilot": _some(pilot_status(project), "state", "f1", "reason"),
        "agreement": _some(
            agreement_report(shared_documents(project)), "f1", "interval", "documents", "kappa"
        ),
        "spot_check": {"documents": check["checked"]}
        | _some(check, "entities", "errors", "rate", "interval", "guideline_faults"),
        "batches": {
            "accepted": accepted.count(),
            "returned": project.batches.filter(Q(round__gt=1) | Q(exhausted=True)).count(),
            "overrides": [
                {"number": number, "reason": reason, "by": name}
                for number, reason, name in overrides.values_list(
                    "number", "override_reason", "overrider__username"
                )
            ],
        },
        "excluded": published(project).filter(status=Document.Status.EXCLUDED).count(),
        "gold": _some(gold_status(project), "documents", "sealed", "uses", "held", "near_gold"),
    }
