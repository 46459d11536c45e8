"""How each person works, and the ledger that they are paid by. A task counts once, however often it is revised."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from annotator.corpus.models import Annotation, Document, SpanAnswer
from annotator.corpus.selectors import pages
from annotator.projects.models import Project
from annotator.quality.outputs import Amounts, LedgerRow, PersonReport
from annotator.quality.reports.agreement import shared_documents
from annotator.workflow.batches.gates import spot_check_counts
from annotator.workflow.models import Task
from annotator.workflow.purposes import PURPOSES
from annotator.workflow.tasks.qualification import tally_of
from extraction.quality.scores import Tally

STAGES = ("submitted", "accepted", "reworked", "second_opinions")
UNITS = ("documents", "characters", "entities")
RUBBER_STAMP = 0.95  # of answers left as suggested, once there are enough to tell
ENOUGH = 20


def _between(rows: QuerySet[Any], column: str, since: date | None, until: date | None) -> QuerySet[Any]:
    rows = rows.filter(**{f"{column}__date__gte": since}) if since else rows
    return rows.filter(**{f"{column}__date__lte": until}) if until else rows


def _places(rows: list[dict[str, Any]]) -> set[tuple[int, int, int]]:
    return {(row["start"], row["end"], row["label"]) for row in rows}


@dataclass(slots=True)
class _Piece:
    """One task's work: the day and the time of its first submit, and the entities of its last."""

    author: str
    stage: str
    document: int
    accepted: bool
    characters: int
    day: date
    seconds: float
    suggested: bool
    entities: int = 0
    untouched: bool = False
    second: bool = False


def _pieces(project: Project) -> list[_Piece]:
    revisions = Annotation.objects.filter(
        document__project=project, author__isnull=False, purpose__in=PURPOSES
    )
    columns = (
        "id",
        "document",
        "author__username",
        "purpose",
        "seconds",
        "entities",
        "suggested",
        "document__status",
    )
    rows = revisions.values_list(*columns, Length("document__text"), "created")
    # A blind opinion that a later batch took over may stand there as the first.
    is_second = dict(project.tasks.filter(blind=True).order_by("id").values_list("annotation", "second"))
    pieces, latest = [], {}
    for page in pages(rows, 5000):
        for pk, document, author, purpose, seconds, entities, suggested, status, length, created in page:
            if seconds is not None:
                stage, accepted = PURPOSES[purpose].ledger_stage, status == Document.Status.ACCEPTED
                day = timezone.localdate(created)
                pieces.append(
                    _Piece(author, stage, document, accepted, length, day, seconds, bool(suggested))
                )
                latest[document, author, purpose] = pieces[-1]
            if piece := latest.get((document, author, purpose)):
                piece.entities, piece.second = len(entities), is_second.get(pk, piece.second)
                piece.untouched = bool(suggested) and _places(entities) == _places(suggested)
    return pieces


def _work(
    project: Project, since: date | None, until: date | None
) -> defaultdict[str, defaultdict[str, Any]]:
    pieces = _pieces(project)
    # An accepted document is paid once: to whoever last gave its first opinion.
    paid = {
        each.document: each
        for each in pieces
        if each.stage == "submitted" and each.accepted and not each.second
    }
    work: defaultdict[str, defaultdict[str, Any]] = defaultdict(lambda: defaultdict(int))
    for piece in pieces:
        if not (since or date.min) <= piece.day <= (until or date.max):
            continue
        own = work[piece.author]
        own["seconds"] += piece.seconds
        own["other_tasks"] += not piece.stage
        stages = {
            piece.stage: True,
            "accepted": paid.get(piece.document) is piece,
            "second_opinions": piece.second,
        }
        for stage in filter(stages.get, STAGES):
            for unit, amount in zip(UNITS, (1, piece.characters, piece.entities), strict=True):
                own[f"{stage}_{unit}"] += amount
        if piece.stage == "submitted":
            own["label_seconds"] += piece.seconds
            own["suggested"] += piece.suggested
            own["untouched"] += piece.untouched
    answers = _between(
        SpanAnswer.objects.filter(document__project=project, seconds__isnull=False), "created", since, until
    )
    for name, count, seconds in answers.values_list("author__username").annotate(Count("id"), Sum("seconds")):
        work[name]["other_tasks"] += count
        work[name]["seconds"] += seconds
    tests = project.tasks.filter(purpose__in=Task.TESTS, state=Task.State.DONE)
    for name, counts in _between(tests, "assignments__started", since, until).values_list(
        "holder__username", "counts"
    ):
        work[name]["other_tasks"] += 1
        work[name]["seconds"] += counts["seconds"]
    return work


def _ledger_row(name: str, own: Mapping[str, Any]) -> LedgerRow:
    def amounts(stage: str) -> Amounts:
        return Amounts(
            documents=own[f"{stage}_documents"],
            characters=own[f"{stage}_characters"],
            entities=own[f"{stage}_entities"],
        )

    return LedgerRow(
        username=name,
        submitted=amounts("submitted"),
        accepted=amounts("accepted"),
        reworked=amounts("reworked"),
        second_opinions=amounts("second_opinions"),
        other_tasks=own["other_tasks"],
        hours=round(own["seconds"] / 3600, 3),
    )


def ledger(project: Project, since: date | None = None, until: date | None = None) -> list[LedgerRow]:
    """Count each person's work. By the day of the submit, both ends included. People who have left are still listed."""
    return [_ledger_row(name, own) for name, own in sorted(_work(project, since, until).items())]


def ledger_rows(rows: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Lay the ledger out as a table, with its heading."""
    stages = [f"{stage}_{unit}" for stage in STAGES for unit in UNITS]
    heading = ["username", *stages[: -len(UNITS)], "other_tasks", "hours", *stages[-len(UNITS) :]]
    flat = (
        dict(row) | {f"{stage}_{unit}": row[stage][unit] for stage in STAGES for unit in UNITS}
        for row in rows
    )
    return [heading, *([row[name] for name in heading] for row in flat)]


def _agreement_by_person(project: Project) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for shared in shared_documents(project):
        for facet, tally in shared.found.tallies.items():
            for name in facet[1:] if facet[0] == "pair" else ():
                tallies[name] += tally
    return tallies


def people_report(project: Project) -> list[PersonReport]:
    """Measure each person's pace, pass rate, agreement and reliance on suggestions."""
    work, agreement = _work(project, None, None), _agreement_by_person(project)
    checked = {each["author"]: each for each in spot_check_counts(project.tasks.all())["authors"]}
    qualifications = dict(project.qualifications.values_list("user__username", "state"))
    roles = dict(project.members.values_list("user__username", "role"))
    report: list[PersonReport] = []
    for name in sorted(work.keys() | roles.keys()):
        own, check = work[name], checked.get(name)
        known = project.tasks.filter(purpose=Task.Purpose.KNOWN, holder__username=name, state=Task.State.DONE)
        hours = own["label_seconds"] / 3600
        untouched = own["untouched"] / own["suggested"] if own["suggested"] else None
        report.append(
            {
                "username": name,
                "role": roles.get(name),
                "documents": own["submitted_documents"],
                "documents_an_hour": own["submitted_documents"] / hours if hours else None,
                "characters_an_hour": own["submitted_characters"] / hours if hours else None,
                "checked_entities": check["entities"] if check else 0,
                "pass_rate": 1 - check["rate"] if check and check["rate"] is not None else None,
                "agreement": agreement[name].f1,
                "suggested": own["suggested"],
                "untouched": untouched,
                "rubber_stamping": own["suggested"] >= ENOUGH and (untouched or 0) >= RUBBER_STAMP,
                "known_answers": {"documents": known.count(), "f1": tally_of(known).f1},
                "qualification": qualifications.get(name),
            }
        )
    return report
