"""The agreement report: every document that two people or more labelled blind, here or before an import."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from django.db.models import Count, Min
from django.utils import timezone

from annotator.corpus.metadata import value_as_text
from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import OPEN_SPLITS
from annotator.projects.comparison import comparable
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.workflow.batches.draw import imported_opinions
from annotator.workflow.batches.gates import show_tally
from annotator.workflow.batches.opinions import opinions
from annotator.workflow.models import Batch, Task
from annotator.workflow.visibility import reveal
from extraction.chunks import chunks
from extraction.quality.agreement import Comparison, Facet, compare, kappa, marks
from extraction.quality.sampling import f1_interval
from extraction.quality.scores import LENGTHS, Tally
from extraction.spans import Answer

MAX_DOCUMENTS = 20_000  # the latest of each source, so that the page's cost has a limit
WORDINGS = 30
KINDS = ("boundary", "label", "missed", "attribute")
IMPORTED = "0"  # in place of a batch's number


@dataclass(frozen=True)
class SharedDocument:
    document: int
    text: str | None  # none: it is gold, close to it, or withheld, so only its counts are shown
    meta: dict[str, Any]
    answers: list[Answer]
    found: Comparison
    settled: Answer | None  # the accepted answer, once every dispute of its batch or import is settled


def _from_tasks(project: Project, batch: int | None) -> Iterator[tuple[int, str, date, list[Answer]]]:
    tasks = (
        project.tasks.filter(batch=batch) if batch else project.tasks.exclude(batch__kind=Batch.Kind.OPINIONS)
    )
    seconds = tasks.filter(second=True, state=Task.State.DONE, purpose=Task.Purpose.LABEL).order_by("-id")
    rows = seconds.values_list("batch", "round", "document", "batch__number", "annotation__created")
    known = {row[:3]: row[3:] for row in rows[:MAX_DOCUMENTS]}
    for key, answers in opinions(
        project, tasks.filter(document__in=seconds.values("document")[:MAX_DOCUMENTS])
    ).items():
        if key in known:
            number, created = known[key]
            yield key[2], str(number), timezone.localdate(created), answers


def _from_imports(project: Project) -> Iterator[tuple[int, str, date, list[Answer]]]:
    labels = label_set(project)
    imported = imported_opinions().filter(document__project=project, document__origin__published=True)
    shared = imported.values("document").annotate(n=Count("id"), day=Min("created")).filter(n__gt=1)
    days = {row["document"]: row["day"] for row in shared.order_by("-document")[:MAX_DOCUMENTS]}
    for part in chunks(days, 500):
        answers: defaultdict[int, list[Answer]] = defaultdict(list)
        for revision in imported_opinions().filter(document__in=part).order_by("id"):
            answers[revision.document_id].append(
                comparable(labels, revision.answer(labels, revision.author_name))
            )
        yield from ((pk, IMPORTED, timezone.localdate(days[pk]), given) for pk, given in answers.items())


def _settled(project: Project, rows: Sequence[tuple[int, str, date, list[Answer]]]) -> dict[int, Answer]:
    """Read the accepted answers, with only the labels that the opinions looked for.

    A batch counts once it has no document that waits, or those that everyone agreed on would count alone.
    """
    labels, answers, waiting = label_set(project), {}, set()
    for part in chunks(rows, 500):
        ids = [row[0] for row in part]
        covered = defaultdict(set)
        given = Annotation.objects.filter(document__in=ids, purpose__in=[*Task.OPINIONS, "import"])
        for pk, looked_for in given.values_list("document", "covered"):
            covered[pk].add(tuple(looked_for))
        marks = ("final__entities", "final__relations", "final__categories")
        for pk, status, *final in Document.objects.filter(pk__in=ids).values_list("pk", "status", *marks):
            if status == Document.Status.ACCEPTED:
                unknown = frozenset[str]().union(*map(labels.unknown, covered[pk]))
                answers[pk] = comparable(labels, labels.unpack(*final), unknown)
            elif status == Document.Status.SUBMITTED:
                waiting.add(pk)
    unfinished = {number for pk, number, _day, _answers in rows if pk in waiting}
    return {
        pk: answers[pk] for pk, number, _day, _given in rows if pk in answers and number not in unfinished
    }


def shared_documents(
    project: Project, *, reader: Member | None = None, batch: int | None = None, meta: str = ""
) -> list[SharedDocument]:
    """Compare the opinions on each document that has several. Texts and wordings come only with a reader."""
    rows = [*_from_tasks(project, batch), *([] if batch else _from_imports(project))]
    shared, settled = [], _settled(project, rows)
    for part in chunks(rows, 500):
        some = Document.objects.filter(pk__in=[row[0] for row in part])
        documents = some.only("text", "meta", "split").in_bulk()
        hidden = reveal(reader, some.filter(split__in=OPEN_SPLITS)) if reader else documents.keys()
        for pk, number, day, answers in part:
            document = documents[pk]
            found, is_open = (
                compare(document.text, answers),
                document.split in OPEN_SPLITS and pk not in hidden,
            )
            facets = [("batch", number), ("week", (day - timedelta(day.weekday())).isoformat())]
            if is_open and meta in document.meta:
                facets.append(("meta", value_as_text(document.meta[meta]) or "null"))
            found.tallies.update(dict.fromkeys(facets, found.tallies["strict",]))
            for answer in answers if pk in settled else ():
                found.tallies["settled", answer.author] += Tally.of(marks(answer), marks(settled[pk]))
            if not is_open:
                found.counts = Counter(
                    {facet: n for facet, n in found.counts.items() if facet[0] != "wording"}
                )
            shared.append(
                SharedDocument(
                    pk,
                    document.text if is_open else None,
                    document.meta if is_open else {},
                    answers,
                    found,
                    settled.get(pk),
                )
            )
    return shared


def agreement_by_person(shared: Sequence[SharedDocument]) -> dict[str, Tally]:
    """Add up each person's agreement with all others."""
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for each in shared:
        for facet, tally in each.found.tallies.items():
            for name in facet[1:] if facet[0] == "pair" else ():
                tallies[name] += tally
    return tallies


def agreement_report(shared: Sequence[SharedDocument]) -> dict[str, Any]:
    """Add up the agreement, in all and by person, label, length, batch, week and metadata."""
    tallies: defaultdict[Facet, list[Tally]] = defaultdict(list)
    counts: Counter[Facet] = Counter()
    tags: Counter[tuple[str, str]] = Counter()
    for each in shared:
        for facet, tally in each.found.tallies.items():
            tallies[facet].append(tally)
        counts.update(each.found.counts)
        tags.update(each.found.tags)

    def figure(*facet: str) -> dict[str, Any]:
        return dict(show_tally(tallies.get(facet, [])))

    def headline(name: str) -> dict[str, Any]:
        return figure(name) | {"interval": f1_interval(tallies.get((name,), []))}

    def by(name: str, field: str = "") -> list[dict[str, Any]]:
        return [{field or name: facet[1]} | figure(*facet) for facet in sorted(tallies) if facet[0] == name]

    wordings = sorted((-count, facet[1]) for facet, count in counts.items() if facet[0] == "wording")
    people = [
        {"author": name, "with_others": with_others.f1}
        | {"against_settled": figure("settled", name) if ("settled", name) in tallies else None}
        for name, with_others in sorted(agreement_by_person(shared).items())
    ]
    categories = {"categories": headline("categories"), "category_labels": by("category", "label")}
    return (
        headline("strict")
        | (categories if ("categories",) in tallies else {})
        | {
            "people": people,
            "most_opinions": max((len(each.answers) for each in shared), default=0),
            "boundary": headline("boundary"),
            "lenient": headline("lenient"),
            "relations": headline("relations"),
            "kappa": kappa(tags),
            "pairs": [
                {"authors": facet[1:]} | figure(*facet) for facet in sorted(tallies) if facet[0] == "pair"
            ],
            "labels": by("label"),
            "relation_labels": by("relation", "label"),
            "lengths": [{"length": length} | figure("length", length) for length in LENGTHS],
            "batches": sorted(by("batch"), key=lambda row: int(row["batch"])),
            "weeks": by("week"),
            "meta": sorted(by("meta", "value"), key=lambda row: -row["documents"])[:100],
            "meta_keys": [
                key for key, _n in Counter(key for each in shared for key in each.meta).most_common(50)
            ],
            "kinds": {kind: counts["kind", kind] for kind in KINDS},
            "confusion": [
                {"labels": f[1:], "count": counts[f]} for f in sorted(counts) if f[0] == "confusion"
            ],
            "wordings": [{"wording": wording, "count": -count} for count, wording in wordings[:WORDINGS]],
        }
    )


def documents_behind(shared: Sequence[SharedDocument], facet: Facet) -> list[SharedDocument]:
    """List the documents behind one number that may be shown, those with the most disagreement first."""

    def unmatched(each: SharedDocument) -> int:
        tally = each.found.tallies.get(facet)
        return tally.found + tally.expected - 2 * tally.matched if tally else each.found.counts[facet]

    shown = [each for each in shared if each.text is not None]
    found = [each for each in shown if facet in each.found.tallies or facet in each.found.counts]
    return sorted(found, key=lambda each: (-unmatched(each), each.document))


def report_rows(report: dict[str, Any]) -> Iterator[list[Any]]:
    """Write the report as one flat table."""
    yield ["section", "name", "f1", "matched", "first", "second", "documents", "low", "high", "value"]

    def row(section: str, name: str, figure: dict[str, Any]) -> list[Any]:
        counts = [figure["matched"], *figure["entities"], figure["documents"]]
        return [section, name, figure["f1"], *counts, *(figure.get("interval") or ())]

    yield row("total", "strict", report)
    yield from (row("total", name, report[name]) for name in ("boundary", "lenient", "relations"))
    yield from (row("pair", " / ".join(each["authors"]), each) for each in report["pairs"])
    for section, field in (
        ("labels", "label"),
        ("relation_labels", "label"),
        ("lengths", "length"),
        ("batches", "batch"),
        ("weeks", "week"),
        ("meta", "value"),
    ):
        yield from (row(section, each[field], each) for each in report[section])
    if "categories" in report:
        yield row("total", "categories", report["categories"])
        yield from (row("category_labels", each["label"], each) for each in report["category_labels"])
    scored = (each for each in report["people"] if each["against_settled"])
    yield from (row("against_settled", each["author"], each["against_settled"]) for each in scored)
    values = [("total", "kappa", report["kappa"]), *(("kinds", *item) for item in report["kinds"].items())]
    values += [("confusion", " / ".join(each["labels"]), each["count"]) for each in report["confusion"]]
    values += [("wordings", each["wording"], each["count"]) for each in report["wordings"]]
    yield from ([section, name, *[None] * 7, value] for section, name, value in values)
