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
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.quality.outputs import Amounts, LedgerRow, PersonReport
from annotator.quality.reports.agreement import SharedDocument, agreement_by_person, shared_documents
from annotator.workflow.batches.gates import spot_check_counts
from annotator.workflow.models import Task
from annotator.workflow.purposes import PURPOSES
from extraction.quality.scores import Tally

STAGES = ("submitted", "accepted", "reworked", "second_opinions")
UNITS = ("documents", "characters", "entities")
_OTHER_TASKS: dict[str, str] = {
    **dict.fromkeys(Task.CHECKS, "checks"),
    Task.Purpose.ADJUDICATE: "adjudications",
}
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
    purpose: str
    document: int
    accepted: bool
    characters: int
    day: date
    seconds: float
    suggested: bool
    entities: int = 0
    categories: int = 0
    untouched: bool = False
    second: bool = False

    @property
    def stage(self) -> str:
        return PURPOSES[self.purpose].ledger_stage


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
        "categories",
        "suggested",
        "document__status",
    )
    rows = revisions.values_list(*columns, Length("document__text"), "created")
    # A blind opinion that a later batch took over may stand there as the first.
    is_second = dict(project.tasks.filter(blind=True).order_by("id").values_list("annotation", "second"))
    pieces, latest, zone = [], {}, timezone.get_current_timezone()
    for page in pages(rows, 5000):
        for (
            pk,
            document,
            author,
            purpose,
            seconds,
            entities,
            categories,
            suggested,
            status,
            length,
            created,
        ) in page:
            if seconds is not None:
                accepted, day = status == Document.Status.ACCEPTED, created.astimezone(zone).date()
                pieces.append(
                    _Piece(author, purpose, document, accepted, length, day, seconds, bool(suggested))
                )
                latest[document, author, purpose] = pieces[-1]
            if piece := latest.get((document, author, purpose)):
                piece.entities, piece.second = len(entities), is_second.get(pk, piece.second)
                piece.categories = len(categories)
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
        if piece.purpose in _OTHER_TASKS:
            own[_OTHER_TASKS[piece.purpose]] += 1
        stages = {
            piece.stage: True,
            "accepted": paid.get(piece.document) is piece,
            "second_opinions": piece.second,
        }
        for stage in filter(stages.get, STAGES):
            for unit, amount in zip(UNITS, (1, piece.characters, piece.entities), strict=True):
                own[f"{stage}_{unit}"] += amount
            own[f"{stage}_categories"] += piece.categories
        if piece.stage == "submitted":
            own["label_seconds"] += piece.seconds
            own["suggested"] += piece.suggested
            own["untouched"] += piece.untouched
    answers = _between(
        SpanAnswer.objects.filter(document__project=project, seconds__isnull=False), "created", since, until
    )
    totals = answers.values_list("author__username", "is_check").annotate(Count("id"), Sum("seconds"))
    for name, is_check, count, seconds in totals:
        work[name]["checks"] += count * is_check
        work[name]["other_tasks"] += count
        work[name]["seconds"] += seconds
    tests = project.tasks.filter(purpose__in=Task.TESTS, state=Task.State.DONE)
    for name, counts in _between(tests, "assignments__started", since, until).values_list(
        "holder__username", "counts"
    ):
        work[name]["other_tasks"] += 1
        work[name]["seconds"] += counts["seconds"]
    return work


def _ledger_row(name: str, own: Mapping[str, Any], *, with_categories: bool) -> LedgerRow:
    def amounts(stage: str) -> Amounts:
        counts = Amounts(
            documents=own[f"{stage}_documents"],
            characters=own[f"{stage}_characters"],
            entities=own[f"{stage}_entities"],
        )
        if with_categories:
            counts["categories"] = own[f"{stage}_categories"]
        return counts

    return LedgerRow(
        username=name,
        submitted=amounts("submitted"),
        accepted=amounts("accepted"),
        reworked=amounts("reworked"),
        second_opinions=amounts("second_opinions"),
        other_tasks=own["other_tasks"],
        checks=own["checks"],
        adjudications=own["adjudications"],
        hours=round(own["seconds"] / 3600, 3),
    )


def ledger(project: Project, since: date | None = None, until: date | None = None) -> list[LedgerRow]:
    """Count each person's work. By the day of the submit, both ends included. People who have left are still listed."""
    work, any_category = _work(project, since, until), bool(label_set(project).categories)
    return [_ledger_row(name, own, with_categories=any_category) for name, own in sorted(work.items())]


def ledger_rows(rows: Sequence[Mapping[str, Any]]) -> list[list[Any]]:
    """Lay the ledger out as a table, with its heading."""
    stages = [f"{stage}_{unit}" for stage in STAGES for unit in UNITS]
    heading = ["username", *stages[: -len(UNITS)], "other_tasks", "hours", *stages[-len(UNITS) :]]
    heading += [
        "checks",
        "adjudications",
    ]  # later columns go last, so that a spreadsheet's formulas stay right
    if any("categories" in row["submitted"] for row in rows):
        heading += [f"{stage}_categories" for stage in STAGES]
    flat = (
        dict(row) | {f"{stage}_{unit}": count for stage in STAGES for unit, count in row[stage].items()}
        for row in rows
    )
    return [heading, *([row[name] for name in heading] for row in flat)]


def _against_settled(shared: Sequence[SharedDocument]) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for each in shared:
        for name in {answer.author for answer in each.answers} if each.settled else ():
            tallies[name] += each.found.tallies["settled", name]
    return tallies


def _known_answers(project: Project) -> dict[str, list[Tally]]:
    graded = defaultdict(list)
    done = project.tasks.filter(purpose=Task.Purpose.KNOWN, state=Task.State.DONE)
    for name, counts in done.values_list("holder__username", "counts"):
        if counts:
            graded[name].append(Tally(counts["matched"], counts["found"], counts["expected"]))
    return graded


def people_report(project: Project) -> list[PersonReport]:
    """Measure each person's pace, pass rate, agreement and reliance on suggestions."""
    work, shared = _work(project, None, None), shared_documents(project)
    agreement, settled, tests = agreement_by_person(shared), _against_settled(shared), _known_answers(project)
    checked = {each["author"]: each for each in spot_check_counts(project.tasks.all())["authors"]}
    qualifications = dict(project.qualifications.values_list("user__username", "state"))
    roles = dict(project.members.values_list("user__username", "role"))
    report: list[PersonReport] = []
    for name in sorted(work.keys() | roles.keys()):
        own, check = work[name], checked.get(name)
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
                "against_settled": settled[name].f1,
                "settled_entities": settled[name].expected,
                "suggested": own["suggested"],
                "untouched": untouched,
                "rubber_stamping": own["suggested"] >= ENOUGH and (untouched or 0) >= RUBBER_STAMP,
                "known_answers": {"documents": len(tests[name]), "f1": sum(tests[name], Tally()).f1},
                "qualification": qualifications.get(name),
            }
        )
    return report
