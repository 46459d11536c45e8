"""What a data card says about quality. It holds no text."""

from django.db.models import Q

from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.guidelines.selectors import current, hard_cases
from annotator.projects.models import Project
from annotator.quality.gold import gold_status
from annotator.quality.outputs import AgreementSummary, CheckSummary, GoldCounts, QualityCard
from annotator.quality.reports.agreement import agreement_report, shared_documents
from annotator.workflow.batches.gates import spot_check_counts
from annotator.workflow.batches.pilots import pilot_status
from annotator.workflow.models import Batch
from annotator.workflow.outputs import PilotSummary


def quality_card(project: Project) -> QualityCard:
    """Gather the figures that vouch for the dataset.

    The spot check's figures are those of every round of the accepted batches, the failed ones too.
    They are about people's work: a machine batch has a bound of its own.
    """
    guideline = current(project)
    accepted = project.batches.filter(state=Batch.State.ACCEPTED)
    check = spot_check_counts(project.tasks.filter(batch__in=accepted.exclude(kind=Batch.Kind.MACHINE)))
    overrides = accepted.exclude(overrider=None).order_by("number")
    pilot, gold = pilot_status(project), gold_status(project)
    agreement = agreement_report(shared_documents(project))
    return {
        "guideline_version": guideline.version if guideline else 0,
        "hard_cases": hard_cases(project).count(),
        "pilot": PilotSummary(state=pilot["state"], f1=pilot["f1"], reason=pilot["reason"]),
        "agreement": AgreementSummary(
            f1=agreement["f1"],
            interval=agreement["interval"],
            documents=agreement["documents"],
            kappa=agreement["kappa"],
        ),
        "spot_check": CheckSummary(
            documents=check["checked"],
            entities=check["entities"],
            errors=check["errors"],
            rate=check["rate"],
            interval=check["interval"],
            guideline_faults=check["guideline_faults"],
        ),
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
        "gold": GoldCounts(
            documents=gold["documents"],
            sealed=gold["sealed"],
            uses=gold["uses"],
            held=gold["held"],
            near_gold=gold["near_gold"],
        ),
    }
