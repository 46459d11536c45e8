"""What changed between two numbered snapshots."""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from zipfile import ZipFile

import orjson
from django.core.files.storage import default_storage

from annotator.exchange.models import NumberedSnapshot
from annotator.exchange.snapshots.data_card import FILES
from annotator.projects.comparison import comparable
from annotator.projects.labels import label_set
from extraction.formats.scratch import scratch_database
from extraction.spans import Answer, Span

LISTED = 50
_QUERIES = {
    "added": "FROM new WHERE id NOT IN (SELECT id FROM old)",
    "removed": "FROM old WHERE id NOT IN (SELECT id FROM new)",
    "changed": "FROM new JOIN old USING (id) WHERE new.digest != old.digest",
    "moved": "FROM new JOIN old USING (id) WHERE new.split != old.split",
}


def _names_today(snapshot: NumberedSnapshot) -> dict[tuple[str, str], str]:
    """By kind and the name that a label had in a snapshot, its name today. A merged one keeps its last."""
    labels = label_set(snapshot.project).by_id

    def today(listed: dict[str, Any]) -> str:
        if listed.get("id") in labels:
            return labels[listed["id"]].name
        alike = [label for label in labels.values() if label.kind == listed["kind"]]
        # The card has no ids, so of the labels that have had this name, take the oldest.
        return next((x.name for x in alike if listed["name"] in (x.name, *x.former_names)), listed["name"])

    return {(listed["kind"], listed["name"]): today(listed) for listed in snapshot.card["labels"]}


def _counts(snapshot: NumberedSnapshot) -> dict[tuple[str, str], int]:
    names = _names_today(snapshot)
    return {(x["kind"], names[x["kind"], x["name"]]): x["count"] for x in snapshot.card["labels"]}


def _rows(snapshot: NumberedSnapshot) -> Iterator[tuple[str, str, bytes]]:
    labels, names = label_set(snapshot.project), _names_today(snapshot)

    @lru_cache(1024)
    def completed(label: str, attributes: str) -> list[tuple[str, str]]:
        """With today's defaults, as answers are always compared. Values that are no longer allowed still count."""
        given = orjson.loads(attributes)
        (span,) = comparable(labels, Answer([Span(0, 1, names["entity", label], attributes=given)])).entities
        return sorted({**span.attributes, **given}.items())

    with default_storage.open(snapshot.file) as file, ZipFile(file) as archive:
        for split, name in FILES.items():
            for record in map(orjson.loads, archive.open(name) if name in archive.NameToInfo else ()):
                entities = [
                    (
                        e["start"],
                        e["end"],
                        names["entity", e["label"]],
                        completed(e["label"], e["attributes"]),
                    )
                    for e in record["entities"]
                ]
                relations = [
                    (entities[r["head"]], names["relation", r["label"]], entities[r["tail"]])
                    for r in record["relations"]
                ]
                categories = [names["category", name] for name in record.get("categories", ())]
                content = orjson.dumps(
                    [record["text"], sorted(entities), sorted(relations), sorted(categories)]
                )
                yield record["id"], split, hashlib.blake2b(content, digest_size=12).digest()


def compare(old: NumberedSnapshot, new: NumberedSnapshot) -> dict[str, Any]:
    """Compare two snapshots.

    Documents by id, with the first ids of each kind of change; and the labels whose counts differ.
    """
    found: dict[str, Any] = {"from": old.number, "to": new.number}
    with scratch_database() as db:
        for table, snapshot in (("old", old), ("new", new)):
            db.execute(f"CREATE TABLE {table} (id TEXT PRIMARY KEY, split, digest) WITHOUT ROWID")
            db.executemany(f"INSERT OR REPLACE INTO {table} VALUES (?, ?, ?)", _rows(snapshot))
        for kind, query in _QUERIES.items():
            ids = [key for (key,) in db.execute(f"SELECT id {query} LIMIT {LISTED}")]
            found[kind] = {"count": db.execute(f"SELECT count(*) {query}").fetchone()[0], "ids": ids}
    before, after = _counts(old), _counts(new)
    found["labels"] = [
        {"name": key[1], "before": before.get(key, 0), "after": after.get(key, 0)}
        for key in before | after
        if before.get(key, 0) != after.get(key, 0)
    ]
    return found
