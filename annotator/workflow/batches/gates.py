"""The counts of a batch's current round, and the gates that they must pass."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import cast

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from annotator.corpus.models import Document
from annotator.projects.labels import label_set
from annotator.projects.options import Options
from annotator.workflow.batches.opinions import opinions
from annotator.workflow.models import Batch, Correction, Task
from annotator.workflow.outputs import Agreed, Agreement, CheckCounts, LabelErrors, RoundCounts, SpotCheck
from extraction.quality.agreement import category_tally, strict_tally
from extraction.quality.proof import Sample, upper_bound
from extraction.quality.sampling import f1_interval, rate_interval
from extraction.quality.scores import Tally

Kind = Correction.Kind
_ERRORS = {"entities": "errors", "relations": "relation_errors", "categories": "category_errors"}
_COUNTED_APART: dict[str, str] = {Kind.RELATION: "relation_errors", Kind.CATEGORY: "category_errors"}


def share_of(share: float, size: int) -> int:
    """Take a share of a count, rounding up."""
    return math.ceil(round(share * size, 6))  # 0.1 * 30 is a hair over 3


def sample_size(options: Options, size: int) -> int:
    """Count the documents that a batch's spot check should have."""
    return max(share_of(options.spot_check_share, size), options.spot_check_min)


def show_tally(tallies: Sequence[Tally]) -> Agreed:
    """Add up the tallies of the documents that two people labelled."""
    total = sum(tallies, Tally())
    return {
        "f1": total.f1,
        "matched": total.matched,
        "entities": [total.found, total.expected],
        "documents": len(tallies),
    }


def agreement_counts(batch: Batch) -> Agreement:
    """Measure the current round's agreement."""
    shared = opinions(batch.project, batch.round_tasks()).values()
    tallies = [strict_tally(answers) for answers in shared]
    counts = cast(Agreement, {**show_tally(tallies), "interval": f1_interval(tallies)})
    if any(answer.categories for answers in shared for answer in answers):
        tallies = [category_tally(answers) for answers in shared]
        counts["categories"] = {**show_tally(tallies), "interval": f1_interval(tallies)}
    return counts


def measured(agreement: Agreement) -> list[tuple[float, Agreed]]:
    """List the agreements that have an F1, on entities and on categories, the lower first."""
    parts = [agreement, *filter(None, [agreement.get("categories")])]
    return sorted(((part["f1"], part) for part in parts if part["f1"] is not None), key=lambda each: each[0])


def _check_counts(documents: list[Counter[str]]) -> CheckCounts:
    total: Counter[str] = Counter()
    for each in documents:
        total.update(each)
    counts: CheckCounts = {
        "entities": total["entities"],
        "errors": total["errors"],
        "relations": total["relations"],
        "relation_errors": total["relation_errors"],
        "guideline_faults": total["guideline_faults"],
        "appeals_upheld": total["appeals_upheld"],
        "checked": len(documents),
        "kinds": {kind: total[kind] for kind in Kind.values},
        "rate": total["errors"] / total["entities"] if total["entities"] else None,
        "interval": rate_interval([(each["errors"], each["entities"]) for each in documents]),
    }
    if total["categories"]:
        counts["categories"], counts["category_errors"] = total["categories"], total["category_errors"]
    return counts


def counts_by_check(checks: QuerySet[Task]) -> dict[int, Counter[str]]:
    """Count what each finished check judged and found. What is the guideline's fault, or was won on appeal, is apart."""
    found = {
        pk: Counter[str](counts) for pk, counts in checks.values_list("id", "counts") if counts is not None
    }
    for correction in Correction.objects.filter(task__in=checks).only(
        "task", "kind", "guideline_fault", "appeal"
    ):
        counts = found.get(correction.task_id, Counter())
        if correction.counts_as_error:
            counts.update([correction.kind, _COUNTED_APART.get(correction.kind, "errors")])
        else:
            counts["guideline_faults" if correction.guideline_fault else "appeals_upheld"] += 1
    return found


def _checks(tasks: QuerySet[Task]) -> QuerySet[Task]:
    return tasks.filter(purpose__in=Task.CHECKS).exclude(state=Task.State.CANCELLED)


def spot_check_counts(tasks: QuerySet[Task]) -> SpotCheck:
    """Count what these tasks' spot checks found, in all and by author."""
    author = Coalesce("based_on__author__username", "based_on__author_name", "follows__holder__username")
    rows, found = list(_checks(tasks).values_list("id", author)), counts_by_check(_checks(tasks))
    authors: defaultdict[str, list[Counter[str]]] = defaultdict(list)
    for pk, name in rows:
        if pk in found:
            authors[name].append(found[pk])
    counts = {
        **_check_counts(list(found.values())),
        "sample": len(rows),
        "authors": [{"author": name, **_check_counts(own)} for name, own in sorted(authors.items())],
    }
    return cast(SpotCheck, counts)


def samples_by_kind(batch: Batch) -> dict[str, Sample]:
    """List each finished check's errors and marks, for each kind of mark."""
    found = counts_by_check(_checks(batch.round_tasks())).values()
    return {kind: [(each[errors], each[kind]) for each in found] for kind, errors in _ERRORS.items()}


def _upper_bounds(batch: Batch) -> dict[str, float]:
    """Bound the error rate of each kind of mark that a machine batch's checks have judged."""
    looks = len(batch.plan["looks"])
    bounds = {kind: upper_bound(sample, looks) for kind, sample in samples_by_kind(batch).items()}
    return {kind: bound for kind, bound in bounds.items() if bound is not None}


def _errors_by_label(batch: Batch) -> list[LabelErrors]:
    """Count the sample's entities and categories by label. An error goes to the machine's label, a miss to the right one."""
    checks, names = _checks(batch.round_tasks()).filter(state=Task.State.DONE), label_set(batch.project).names
    marks = Counter(
        names.get(row["label"])
        for entities, categories in checks.values_list("based_on__entities", "based_on__categories")
        for row in entities + categories
    )
    corrections = Correction.objects.filter(task__in=checks).exclude(kind=Kind.RELATION)
    errors = Counter(
        names.get((each.before or each.after)[0]["label"]) for each in corrections if each.counts_as_error
    )
    ordered = sorted(filter(None, marks | errors), key=lambda name: (-errors[name], name))
    return [{"label": name, "marks": marks[name], "errors": errors[name]} for name in ordered]


def _spot_check(batch: Batch) -> SpotCheck:
    counts = spot_check_counts(batch.round_tasks())
    if batch.kind == Batch.Kind.MACHINE:
        counts["authors"] = []  # it is nobody's work
        counts["upper_bound"] = max(_upper_bounds(batch).values(), default=None)
        counts["labels"] = _errors_by_label(batch)
    return counts


def round_counts(batch: Batch) -> RoundCounts:
    """Gather all that the current round's verdict rests on."""
    documents = Document.objects.filter(pk__in=batch.tasks.values("document"))
    return {
        "agreement": agreement_counts(batch),
        "spot_check": _spot_check(batch),
        "excluded": documents.filter(status=Document.Status.EXCLUDED).count(),
        "held": documents.filter(split=Document.Split.HELD).count(),
    }


def agreement_too_low(batch: Batch, agreement: Agreement) -> bool:
    """Say whether a measured agreement is under the batch's bar."""
    return any(f1 < batch.min_agreement for f1, _part in measured(agreement))


def over_the_bar(batch: Batch, check: CheckCounts) -> list[str]:
    """Name the error rates that are over the batch's bar."""
    rates = {
        "entities": check["errors"] / max(check["entities"], 1),
        "relations": check["relation_errors"] / max(check["relations"], 1),
        "categories": check.get("category_errors", 0) / check.get("categories", 1),
    }
    return [gate for gate, rate in rates.items() if rate > batch.max_error_rate]


def failed_gates(batch: Batch, counts: RoundCounts) -> list[str]:
    """Name the gates that these counts fail."""
    if batch.kind in Batch.DOUBLED:
        return []  # every dispute is adjudicated, so low agreement spoils nothing
    if batch.kind == Batch.Kind.MACHINE:  # a sample with no marks proves nothing
        bounds = _upper_bounds(batch) or {"entities": 1}
        return [kind for kind, bound in bounds.items() if bound >= batch.max_error_rate]
    low = ["agreement"] if agreement_too_low(batch, counts["agreement"]) else []
    return low + over_the_bar(batch, counts["spot_check"])
