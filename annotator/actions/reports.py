"""The data of the pages that read all of a project's work. Texts are records, which `highlighted` can show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date
from itertools import islice
from typing import Any

from django.core.paginator import Page, Paginator

from annotator.corpus.label_use import label_use
from annotator.jobs.reports import report
from annotator.learning.active.backfill import behind_on_labels
from annotator.projects.models import Member
from annotator.quality import mentions
from annotator.quality.outputs import LedgerRow, PersonReport
from annotator.quality.reports import agreement, people
from annotator.quality.reports.health import health_report
from annotator.workflow.excerpts import around
from extraction.quality.agreement import agree, common_ground
from extraction.quality.suspects import uneven_wordings
from extraction.records import dump_record
from extraction.spans import Answer, Span

PAGE = 50
BEHIND_COUNTED = 1000
OPINION_CHARACTERS = 2000


def _page_of(rows: Sequence[Any], number: str) -> tuple[Sequence[Any], dict[str, int]]:
    page = Paginator(rows, PAGE).get_page(number)
    return list(page), {"count": len(rows), "number": page.number}


@report(slow_from=20_000)
def agreement_figures(member: Member, **scope: Any) -> dict[str, Any]:
    """Compute the agreement report."""
    return agreement.agreement_report(agreement.shared_documents(member.project, reader=member, **scope))


def _relations(text: str, answer: Answer) -> list[str]:
    return [
        f"{text[h.start : h.end]} —{label}→ {text[t.start : t.end]}"
        for h, label, t in sorted(answer.triples())[:PAGE]
    ]


def _excerpt(text: str, answer: Answer, disputed: Sequence[Span]) -> dict[str, Any]:
    """Cut out an opinion around its first disputes, and mark those."""
    near = [span for span in disputed if span.end <= disputed[0].start + OPINION_CHARACTERS] or disputed[:1]
    at_issue = set(disputed)
    tagged = [replace(span, source="disputed" if span in at_issue else "") for span in answer.entities]
    record = dump_record(around(text, replace(answer, entities=tagged), near, 100))
    return record | {
        "entities": [e | {"disputed": e.get("source") == "disputed"} for e in record["entities"]]
    }


@report(slow_from=20_000)
def opinions_behind(member: Member, *, facet: list[str], page: str, **scope: Any) -> dict[str, Any]:
    """Give one page of the documents behind a number of that report, with each opinion where they differ."""
    shared = agreement.shared_documents(member.project, reader=member, **scope)
    found, paging = _page_of(agreement.documents_behind(shared, tuple(facet)), page)
    rows = []
    for each in found:
        text, common = each.text or "", set(common_ground(each.answers).entities)
        disputed = sorted({span for answer in each.answers for span in answer.entities} - common)
        answers = [
            *each.answers,
            *(
                [replace(each.settled, author="")]
                if each.settled and not all(agree(each.settled, a) for a in each.answers)
                else []
            ),
        ]
        rows.append(
            (each.document, [(a.author, _excerpt(text, a, disputed), _relations(text, a)) for a in answers])
        )
    return {"rows": rows, "paging": paging}


@report(slow_from=10_000)
def ledger_of(member: Member, *, since: str | None, until: str | None) -> list[LedgerRow]:
    """Compute the ledger between two ISO dates."""
    return people.ledger(
        member.project, *(date.fromisoformat(day) if day else None for day in (since, until))
    )


@report(slow_from=10_000)
def people_figures(member: Member) -> list[PersonReport]:
    """Compute how each person works."""
    return people.people_report(member.project)


@report(slow_from=30_000)
def data_health(member: Member) -> dict[str, Any]:
    """Compute the shape of the accepted work."""
    return health_report(member.project, mentions.latest_accepted(member.project, machines_too=True))


@report(slow_from=20_000)
def uneven_page(member: Member, *, page: str) -> dict[str, Any]:
    """Give one page of the wordings that accepted work labels unevenly."""
    accepted = mentions.latest_accepted(member.project)
    found, paging = _page_of(uneven_wordings(accepted), page)
    rows = [(vars(each), each.labels.most_common()) for each in found]
    return {"any_accepted": bool(accepted), "rows": rows, "paging": paging}


@report(slow_from=50_000)
def concordance_of(member: Member, *, wording: str) -> dict[str, Any]:
    """Give each place of a wording with the text around it, and its usual label."""
    found = mentions.concordance(member.project, wording)
    readings = Counter(each.label for each in found)
    usual = max(filter(None, readings), key=readings.__getitem__, default="")
    rows = []
    for each in found:
        place = Span(each.start, each.start + len(wording), "?")
        excerpt = around(
            each.text, Answer(each.entities.touching(place.start, place.end) or [place]), [place]
        )
        rows.append(
            (
                {name: getattr(each, name) for name in ("document", "start", "how", "label")},
                dump_record(excerpt),
            )
        )
    # Only where it is firm are places ticked, or a click would make a rare reading the rule.
    return {"rows": rows, "usual": usual, "firm": bool(usual) and readings[usual] == max(readings.values())}


@report(slow_from=50_000)
def uses_of_label(member: Member, *, label: int) -> int:
    """Count the entities or relations that have a label."""
    return label_use(member.project.labels.get(pk=label))


@report(slow_from=50_000)
def documents_behind_on_labels(member: Member) -> int:
    """Count, up to a limit, the accepted documents that are older than a label."""
    return len(list(islice(behind_on_labels(member.project), BEHIND_COUNTED)))


def as_page(paging: Mapping[str, int]) -> Page[int]:
    """Rebuild a report's page, for the links to the others."""
    return Paginator(range(paging["count"]), PAGE).page(paging["number"])
