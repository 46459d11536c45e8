"""What pilots say about the guideline, and whether regular batches may open."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.batches.gates import measured
from annotator.workflow.models import Batch, Verdict, Waiver
from annotator.workflow.outputs import Agreement, PilotConclusion, PilotRound, PilotStatus

# Fewer could agree by luck: so many entities, in so many documents; or many entities in a few long ones.
FEWEST_ENTITIES, FEWEST_DOCUMENTS, ENOUGH_ENTITIES = 10, 5, 50


def _conclusion(verdict: Verdict) -> PilotConclusion:
    """Judge by the lower of the agreements on entities and on categories."""
    parts, options = measured(verdict.counts["agreement"]), verdict.batch.options
    if not parts:
        return "empty"
    if (f1 := parts[0][0]) < options.pilot_agreement:
        return "align" if f1 >= options.pilot_ambiguous else "ambiguous"
    part = next((part for _f1, part in parts if "categories" in part), parts[0][1])  # entities, if it has any
    fewest = FEWEST_ENTITIES if part["documents"] >= FEWEST_DOCUMENTS else ENOUGH_ENTITIES
    return "passed" if min(part["entities"]) >= fewest else "too_small"


def pilot_rounds(project: Project) -> list[PilotRound]:
    """List each pilot with its conclusion.

    A figure is stable if its whole interval clears the bar, or the pilot before it passed too.
    """
    verdicts = Verdict.objects.filter(batch__project=project, batch__kind=Batch.Kind.PILOT)
    rounds: list[PilotRound] = []
    for verdict in verdicts.select_related("batch").order_by("id"):
        agreement: Agreement = verdict.counts["agreement"]
        conclusion, parts, bar = (
            _conclusion(verdict),
            measured(agreement),
            verdict.batch.options.pilot_agreement,
        )
        sure = all((part.get("interval") or [-1])[0] >= bar for _f1, part in parts)
        repeated = bool(rounds) and rounds[-1]["conclusion"] == "passed"
        stable = conclusion == "passed" and (sure or repeated)
        rounds.append(
            {
                "batch": verdict.batch_id,
                "number": verdict.batch.number,
                "conclusion": conclusion,
                **agreement,
                "f1": parts[0][0] if parts else None,  # the one that it was judged by
                "stable": stable,
            }
        )
    return rounds


def failed_pilots(project: Project) -> set[int]:
    """Find the ids of the pilots that did not pass."""
    return {each["batch"] for each in pilot_rounds(project) if each["conclusion"] != "passed"}


def pilot_status(project: Project) -> PilotStatus:
    """Say whether a pilot has passed or been waived."""
    rounds = pilot_rounds(project)
    passed = [each for each in rounds if each["conclusion"] == "passed"]
    waiver = Waiver.objects.filter(project=project).select_related("author").first()
    return {
        "state": "passed" if passed else "waived" if waiver else "none",
        "f1": (passed or rounds)[-1]["f1"] if rounds else None,
        "reason": waiver.reason if waiver else "",
        "waived_by": waiver.author.username if waiver else "",
        "rounds": rounds,
    }


def pilot_needed(project: Project) -> bool:
    """Say whether batches must still wait for a pilot."""
    return not project.solo and project.options.pilot_required and pilot_status(project)["state"] == "none"


@transaction.atomic
def waive_pilot(member: Member, *, reason: str) -> None:
    """Open regular batches without a pilot, with a reason."""
    project = require(member, "lead").project
    project.lock()
    if not pilot_needed(project):
        raise Conflict("no_pilot_needed", _("Regular batches are open already."))
    Waiver.objects.create(project=project, author=member.user, reason=reason)
    audit.record(project, member.user, "pilot.waived", reason=reason)
