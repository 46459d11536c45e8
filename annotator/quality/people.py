"""How each person works, and the ledger that they are paid by. Only a first submit counts, never its revisions."""

from collections import Counter, defaultdict
from datetime import date
from typing import Any

from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Length

from annotator.corpus.models import Annotation, Document, SpanAnswer
from annotator.corpus.selectors import pages
from annotator.projects.models import Project
from annotator.quality.agreement import shared_documents
from annotator.workflow.batches.gates import spot_check_counts
from annotator.workflow.models import Task
from annotator.workflow.tasks.qualification import tally_of
from extraction.quality.scores import Tally

STAGES = ("submitted", "accepted", "reworked")
UNITS = ("documents", "characters", "entities")
RUBBER_STAMP = 0.95  # of answers left as suggested, once there are enough to tell
ENOUGH = 20


def _between(rows: QuerySet[Any], column: str, since: date | None, until: date | None) -> QuerySet[Any]:
    rows = rows.filter(**{f"{column}__date__gte": since}) if since else rows
    return rows.filter(**{f"{column}__date__lte": until}) if until else rows


def _places(rows: list[dict[str, Any]]) -> set[tuple[int, int, int]]:
    return {(row["start"], row["end"], row["label"]) for row in rows}


def _work(project: Project, since: date | None, until: date | None) -> dict[str, Counter[str]]:
    revisions = Annotation.objects.filter(
        document__project=project, author__isnull=False, seconds__isnull=False
    )
    columns = ("id", "author__username", "purpose", "seconds", "entities", "suggested", "document__status")
    rows = _between(revisions, "created", since, until).values_list(*columns, Length("document__text"))
    work: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for page in pages(rows, 5000):
        for _pk, name, purpose, seconds, entities, suggested, status, length in page:
            own = work[name]
            own["seconds"] += seconds
            accepted = ["accepted"] if status == Document.Status.ACCEPTED else []
            stages = {"label": ["submitted", *accepted], "rework": ["reworked"]}
            for stage in stages.get(purpose, ()):
                for unit, amount in zip(UNITS, (1, length, len(entities)), strict=True):
                    own[f"{stage}_{unit}"] += amount
            own["other_tasks"] += purpose not in stages
            if purpose == Task.Purpose.LABEL:
                own["label_seconds"] += seconds
                own["suggested"] += bool(suggested)
                own["untouched"] += bool(suggested) and _places(entities) == _places(suggested)
    answers = _between(
        SpanAnswer.objects.filter(document__project=project, seconds__isnull=False), "created", since, until
    )
    for name, count, seconds in answers.values_list("author__username").annotate(Count("id"), Sum("seconds")):
        work[name].update({"other_tasks": count, "seconds": seconds})
    trials = project.tasks.filter(purpose__in=Task.TRIALS, state=Task.State.DONE)
    for name, counts in _between(trials, "assignments__started", since, until).values_list(
        "holder__username", "counts"
    ):
        work[name].update({"other_tasks": 1, "seconds": counts["seconds"]})
    return work


def _ledger_row(name: str, own: Counter[str]) -> dict[str, Any]:
    amounts = {stage: {unit: own[f"{stage}_{unit}"] for unit in UNITS} for stage in STAGES}
    return {
        "username": name,
        **amounts,
        "other_tasks": own["other_tasks"],
        "hours": round(own["seconds"] / 3600, 3),
    }


def ledger(project: Project, since: date | None = None, until: date | None = None) -> list[dict[str, Any]]:
    """By the day of the submit, both ends included. People who have left are still listed."""
    return [_ledger_row(name, own) for name, own in sorted(_work(project, since, until).items())]


def ledger_rows(rows: list[dict[str, Any]]) -> list[list[Any]]:
    cells = [(stage, unit) for stage in STAGES for unit in UNITS]
    heading = ["username", *map("_".join, cells), "other_tasks", "hours"]
    return [heading] + [
        [row["username"], *(row[stage][unit] for stage, unit in cells), row["other_tasks"], row["hours"]]
        for row in rows
    ]


def _agreement_by_person(project: Project) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for shared in shared_documents(project):
        for facet, tally in shared.found.tallies.items():
            for name in facet[1:] if facet[0] == "pair" else ():
                tallies[name] += tally
    return tallies


def people_report(project: Project) -> list[dict[str, Any]]:
    work, agreement = _work(project, None, None), _agreement_by_person(project)
    checked = {each["author"]: each for each in spot_check_counts(project.tasks.all())["authors"]}
    standings = dict(project.qualifications.values_list("user__username", "state"))
    roles = dict(project.members.values_list("user__username", "role"))
    report = []
    for name in sorted(work.keys() | roles.keys()):
        own, check = work[name], checked.get(name, {})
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
                "checked_entities": check.get("entities", 0),
                "pass_rate": None if check.get("rate") is None else 1 - check["rate"],
                "agreement": agreement[name].f1,
                "suggested": own["suggested"],
                "untouched": untouched,
                "rubber_stamping": own["suggested"] >= ENOUGH and (untouched or 0) >= RUBBER_STAMP,
                "known_answers": {"documents": known.count(), "f1": tally_of(known).f1},
                "qualification": standings.get(name),
            }
        )
    return report
