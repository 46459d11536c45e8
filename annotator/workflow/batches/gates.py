"""The counts of a batch's current round, and the gates that they must pass."""

import math
from collections import Counter, defaultdict
from typing import Any

from django.db.models import QuerySet
from django.db.models.functions import Coalesce

from annotator.corpus.models import Document
from annotator.projects.options import Options
from annotator.workflow.batches.opinions import opinions
from annotator.workflow.models import Batch, Correction, Task
from extraction.quality.agreement import strict_tally
from extraction.quality.sampling import f1_interval, rate_interval
from extraction.quality.scores import Tally

Kind = Correction.Kind


def share_of(share: float, size: int) -> int:
    return math.ceil(round(share * size, 6))  # 0.1 * 30 is a hair over 3


def sample_size(options: Options, size: int) -> int:
    return max(share_of(options.spot_check_share, size), options.spot_check_min)


def show_tally(tally: Tally) -> dict[str, Any]:
    return {"f1": tally.f1, "matched": tally.matched, "entities": [tally.found, tally.expected]}


def agreement_counts(batch: Batch) -> dict[str, Any]:
    tallies = [strict_tally(answers) for answers in opinions(batch.project, batch.round_tasks()).values()]
    return show_tally(sum(tallies, Tally())) | {"documents": len(tallies), "interval": f1_interval(tallies)}


def _check_counts(documents: list[Counter[str]]) -> dict[str, Any]:
    total: Counter[str] = Counter()
    for each in documents:
        total.update(each)
    names = ("entities", "errors", "relations", "relation_errors", "guideline_faults", "appeals_upheld")
    return {name: total[name] for name in names} | {
        "checked": len(documents),
        "kinds": {kind: total[kind] for kind in Kind.values},
        "rate": total["errors"] / total["entities"] if total["entities"] else None,
        "interval": rate_interval([(each["errors"], each["entities"]) for each in documents]),
    }


def spot_check_counts(tasks: QuerySet[Task]) -> dict[str, Any]:
    """In all and by author. What is the guideline's fault, or was won on appeal, is counted apart."""
    checks = tasks.filter(purpose__in=Task.CHECKS).exclude(state=Task.State.CANCELLED)
    author = Coalesce("based_on__author__username", "based_on__author_name", "follows__holder__username")
    found: dict[int, Counter[str]] = {}
    authors: defaultdict[str, list[Counter[str]]] = defaultdict(list)
    rows = list(checks.values_list("id", author, "counts"))
    for pk, name, counts in rows:
        if counts is not None:
            found[pk] = Counter(counts)
            authors[name].append(found[pk])
    for correction in Correction.objects.filter(task__in=checks).only(
        "task", "kind", "guideline_fault", "appeal"
    ):
        counts = found.get(correction.task_id, Counter())
        if correction.counts_as_error:
            counts.update(
                [correction.kind, "relation_errors" if correction.kind == Kind.RELATION else "errors"]
            )
        else:
            counts["guideline_faults" if correction.guideline_fault else "appeals_upheld"] += 1
    return _check_counts(list(found.values())) | {
        "sample": len(rows),
        "authors": [{"author": name} | _check_counts(own) for name, own in sorted(authors.items())],
    }


def round_counts(batch: Batch) -> dict[str, Any]:
    documents = Document.objects.filter(pk__in=batch.tasks.values("document"))
    return {
        "agreement": agreement_counts(batch),
        "spot_check": spot_check_counts(batch.round_tasks()),
        "excluded": documents.filter(status=Document.Status.EXCLUDED).count(),
        "held": documents.filter(split=Document.Split.HELD).count(),
    }


def agreement_too_low(batch: Batch, agreement: dict[str, Any]) -> bool:
    return agreement["f1"] is not None and agreement["f1"] < batch.min_agreement


def over_the_bar(batch: Batch, check: dict[str, Any]) -> list[str]:
    rates = {
        "entities": check["errors"] / max(check["entities"], 1),
        "relations": check["relation_errors"] / max(check["relations"], 1),
    }
    return [gate for gate, rate in rates.items() if rate > batch.max_error_rate]


def failed_gates(batch: Batch, counts: dict[str, Any]) -> list[str]:
    if batch.kind in Batch.DOUBLED:
        return []  # every dispute is adjudicated, so low agreement spoils nothing
    low = ["agreement"] if agreement_too_low(batch, counts["agreement"]) else []
    return low + over_the_bar(batch, counts["spot_check"])
