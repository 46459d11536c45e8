"""The agreement report laid out for its page. Each cell carries the query that opens the texts behind it."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.utils.translation import gettext as _

from annotator.quality.reports.agreement import IMPORTED

MAX_SIDE = 50  # of a matrix: the people or labels with the most to show


def of(*facet: str) -> str:
    """Write the query that opens the texts behind a number."""
    return urlencode({"of": facet}, doseq=True)


def heat(f1: float | None) -> str:
    """Name the CSS class that colours an F1."""
    steps = (0.6, 0.75, 0.85, 0.9)
    return "" if f1 is None else f"heat-{sum(f1 >= step for step in steps)}"


def _matrix(cells: dict[tuple[str, ...], dict[str, Any]], weight: str) -> dict[str, Any]:
    """Symmetric, since neither opinion of a pair is the truth. The empty name, for no entity, comes last."""
    sizes: Counter[str] = Counter()
    for names, cell in cells.items():
        sizes.update(dict.fromkeys(names, cell[weight]))
    side = sorted(dict(sizes.most_common(MAX_SIDE)), key=lambda name: (not name, name))
    rows = [(row, [cells.get((row, column)) or cells.get((column, row)) for column in side]) for row in side]
    return {"side": side, "rows": rows}


def layout(report: dict[str, Any], meta: str) -> dict[str, Any]:
    """Arrange the report as headlines, tables and matrices."""

    def table(title: str, section: str, facet: str, field: str) -> tuple[str, list[dict[str, Any]]]:
        return title, [row | {"name": row[field], "of": of(facet, row[field])} for row in report[section]]

    batches = table(_("Batch"), "batches", "batch", "batch")
    for row in batches[1]:
        row["name"] = _("Imported") if row["name"] == IMPORTED else row["name"]
    tables = [
        table(_("Label"), "labels", "label", "label"),
        table(_("Entity length"), "lengths", "length", "length"),
        table(_("Relation"), "relation_labels", "relation", "label"),
        batches,
        table(_("Week of"), "weeks", "week", "week"),
        table(meta, "meta", "meta", "value"),
    ]
    headlines = [(_("Strict F1"), "strict"), (_("Boundaries only"), "boundary"), (_("Lenient F1"), "lenient")]
    if report["relations"]["documents"]:
        headlines.append((_("Relations"), "relations"))
    kinds = {
        "boundary": _("Boundary"),
        "label": _("Label"),
        "missed": _("Missed"),
        "attribute": _("Attribute"),
    }
    pairs = {
        tuple(row["authors"]): row | {"of": of("pair", *row["authors"]), "heat": heat(row["f1"])}
        for row in report["pairs"]
    }
    confusion = {
        tuple(row["labels"]): row
        | {"of": of("confusion", *row["labels"]), "same": len(set(row["labels"])) == 1}
        for row in report["confusion"]
    }
    return {
        "headlines": [(title, of(name), report.get(name, report)) for title, name in headlines],
        "tables": [(title, rows) for title, rows in tables if rows],
        "kinds": [
            (kinds[kind], of("kind", kind), n)
            for kind, n in report["kinds"].items()
            if n or kind != "attribute"
        ],
        "wordings": [row | {"of": of("wording", row["wording"])} for row in report["wordings"]],
        "pairs": _matrix(pairs, "documents"),
        "confusion": _matrix(confusion, "count"),
    }
