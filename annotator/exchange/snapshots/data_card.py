"""A snapshot's data card as README.md, with the header that tells `datasets` its splits and columns."""

import json
import re
from collections.abc import Iterator
from typing import Any

from extraction.formats.losses import note_lines

FILES = {"train": "train.jsonl", "dev": "dev.jsonl"}
_REVIEWS = {
    "batch": "In a batch that passed its checks",
    "override": "Accepted by a lead's override",
    "imported": "Imported as trusted, and not checked here",
    "machine": "Labelled by a machine, in a batch whose random sample passed a check by people",
    "none": "Not reviewed: one person's submit was final",
}


def _columns(**types: str) -> list[dict[str, Any]]:
    return [{"name": name, "dtype": kind} for name, kind in types.items()]


_FEATURES = [
    *_columns(id="string", text="string", meta="string", split="string", review="string"),
    {
        "name": "entities",
        "list": _columns(start="int64", end="int64", label="string", source="string", attributes="string"),
    },
    {"name": "relations", "list": _columns(head="int64", tail="int64", label="string")},
    {"name": "unknown_labels", "list": "string"},
]


def _plain(text: Any) -> str:
    """Users' words stay words in Markdown."""
    return re.sub(r"([\\`*_\[\]<>|#])", r"\\\1", " ".join(str(text).split()))


def _figure(value: float | None, interval: Any = None) -> str:
    if value is None:
        return "not measured"
    return f"{value:.3f}" + (f" (95% interval {interval[0]:.3f} to {interval[1]:.3f})" if interval else "")


def _quality(quality: dict[str, Any]) -> Iterator[str]:
    agreement, check, batches, pilot = (
        quality[name] for name in ("agreement", "spot_check", "batches", "pilot")
    )
    yield f"- Guideline version: {quality['guideline_version'] or 'none'}"
    yield f"- Pilot: {pilot['state']}" + (f" ({_plain(pilot['reason'])})" if pilot.get("reason") else "")
    f1 = _figure(agreement["f1"], agreement["interval"])
    yield f"- Agreement, as exact-span F1: {f1}, on {agreement['documents']} documents"
    yield (
        f"- Spot checks, with those of returned rounds, found and corrected: "
        f"{check['errors']} errors in {check['entities']} entities of {check['documents']} documents; "
        f"error rate {_figure(check['rate'], check['interval'])}"
    )
    yield f"- Batches: {batches['accepted']} accepted; returned once or more: {batches['returned']}"
    for override in batches["overrides"]:
        yield f"  - Batch {override['number']} was overridden by {_plain(override['by'])}: {_plain(override['reason'])}"
    yield f"- Excluded by a lead: {quality['excluded']} documents"
    gold = quality["gold"]
    near = gold["held"] + gold["near_gold"]
    yield f"- Not in this snapshot: {gold['documents']} gold documents, and {near} copies or near-duplicates"


def readme(card: dict[str, Any]) -> str:
    """Write a data card in Markdown."""
    splits = [
        {"split": "validation" if split == "dev" else split, "path": name}
        for split, name in FILES.items()
        if card["documents"][split]
    ]
    features = _FEATURES + [{"name": "categories", "list": "string"}] * ("categories" in card)
    features += _columns(model="string") * ("models" in card)
    parts = ("characters", "entities", "relations", "categories")
    lines = [
        "---",
        f"configs: {json.dumps([{'config_name': 'default', 'data_files': splits}])}",
        f"dataset_info: {json.dumps({'features': features})}",
        "---",
        f"# {_plain(card['project'])}, snapshot {card['number']}\n",
        *(f"{_plain(words)}\n" for words in (card["description"], card["note"]) if words),
        f"Frozen at {card['created']}. Offsets count code points from 0, with the end excluded. "
        "`meta` and `attributes` hold JSON.\n",
        "## Counts\n",
        f"- Documents: {card['documents']['train']} train, {card['documents']['dev']} dev",
        *(f"- {part.title()}: {card[part]}" for part in parts if part in card),
        *(f"- {line}" for line in note_lines(card["notes"])),
        "\n## Labels\n\n| Label | Kind | Count | Definition |\n| --- | --- | --- | --- |",
        *(
            f"| {_plain(x['name'])} | {x['kind']} | {x['count']} | {_plain(x['description'])} |"
            for x in card["labels"]
        ),
        "\n## How it was checked\n",
        *(f"- {_REVIEWS.get(review, review)}: {count} documents" for review, count in card["review"].items()),
        *(
            f"- Of the machine's documents, {count} are by {'model version ' * name.isdecimal()}{_plain(name)}"
            for name, count in card.get("models", {}).items()
        ),
        *(
            f"- Machine batch {each['batch']}: a check of {each['checked']} random documents shows, with 95% "
            f"confidence, that at most {each['upper_bound']:.1%} of its marks are wrong. The bar was {each['max_error']:.1%}"
            for each in card.get("proofs", ())
        ),
        f"- Labels that came from an import, unchanged: {card['imported']} documents or passages",
        *_quality(card["quality"]),
        "\n## Checksums (SHA-256)\n",
        *(f"- `{name}`: `{digest}`" for name, digest in card["checksums"].items()),
    ]
    return "\n".join(lines) + "\n"
