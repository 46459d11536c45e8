"""The agreement report laid out for its page. Each cell carries the query that opens the texts behind it."""

from collections import Counter
from typing import Any
from urllib.parse import urlencode

from django.utils.translation import gettext as _

from annotator.projects.options import Options
from annotator.quality.reports.agreement import IMPORTED
from annotator.quality.reports.progress import ENOUGH_ENTITIES

MAX_SIDE = 25  # of a matrix: the people or labels with the most to show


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


def settled_bar(options: Options) -> float:
    """Give the F1 that is good against a settled answer. Only one side errs there, as in a spot check."""
    return 1 - options.max_error_rate


def is_behind(options: Options, f1: float | None, entities: int) -> bool:
    """Say whether someone's F1 against so many settled entities shows that they need help."""
    return f1 is not None and f1 < settled_bar(options) and entities >= ENOUGH_ENTITIES


def _people(report: dict[str, Any], options: Options) -> list[dict[str, Any]]:
    """List the people, those furthest from the settled answers first."""
    rows = []
    for person in report["people"]:
        settled = person["against_settled"] or {"f1": None, "matched": 0, "entities": (0, 0), "documents": 0}
        own, right = (count - settled["matched"] for count in settled["entities"])
        behind = is_behind(options, settled["f1"], settled["entities"][1])
        rows.append(
            person
            | settled
            | {"wrong": own, "missed": right, "behind": behind, "of": of("settled", person["author"])}
        )
    return sorted(rows, key=lambda row: 2 if row["f1"] is None else row["f1"])


def layout(report: dict[str, Any], meta: str, bar: float, options: Options) -> dict[str, Any]:
    """Arrange the report as headlines, tables and matrices."""

    def table(title: str, section: str, facet: str, field: str) -> tuple[str, list[dict[str, Any]]]:
        rows = report.get(section, [])
        if section in ("batches", "weeks"):
            rows = rows[-MAX_SIDE:]
        return title, [row | {"name": row[field], "of": of(facet, row[field])} for row in rows]

    batches = table(_("Batch"), "batches", "batch", "batch")
    for row in batches[1]:
        row["name"] = _("Imported") if row["name"] == IMPORTED else row["name"]
    tables = [
        table(_("Label"), "labels", "label", "label"),
        table(_("Entity length"), "lengths", "length", "length"),
        table(_("Relation"), "relation_labels", "relation", "label"),
        table(_("Category"), "category_labels", "category", "label"),
        batches,
        table(_("Week of"), "weeks", "week", "week"),
        table(meta, "meta", "meta", "value"),
    ]
    headlines = [
        ("boundary", _("Boundaries only"), _("The same edges, whatever the label.")),
        ("lenient", _("Lenient F1"), _("The same label, though the edges may differ.")),
    ]
    if report["relations"]["documents"]:
        headlines.append(("relations", _("Relations"), _("The same relation between the same entities.")))
    kinds = {
        "boundary": _("Other edges"),
        "label": _("Another label"),
        "missed": _("Marked by only one"),
        "attribute": _("Another attribute"),
    }
    people = _people(report, options)
    pairs = {
        tuple(row["authors"]): row | {"of": of("pair", *row["authors"]), "heat": heat(row["f1"])}
        for row in report["pairs"]
    }
    compared = sum(row["count"] for row in report["confusion"])
    confusion = {
        tuple(row["labels"]): row
        | {
            "of": of("confusion", *row["labels"]),
            "same": len(set(row["labels"])) == 1,
            "share": row["count"] / compared,
        }
        for row in report["confusion"]
    }
    return {
        "headlines": [(title, about, of(name), report[name]) for name, title, about in headlines],
        "people": people,
        "behind": [person for person in people if person["behind"]],
        "bar": bar,
        "settled_bar": settled_bar(options),
        "tables": [(title, rows) for title, rows in tables if rows],
        "kinds": [
            (kinds[kind], of("kind", kind), n / (sum(report["kinds"].values()) or 1))
            for kind, n in report["kinds"].items()
            if n or kind != "attribute"
        ],
        "wordings": [row | {"of": of("wording", row["wording"])} for row in report["wordings"]],
        "pairs": _matrix(pairs, "documents"),
        "confusion": _matrix(confusion, "count"),
    }
