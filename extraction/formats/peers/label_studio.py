"""Reading Label Studio: JSON with annotations, completions or predictions, and JSON-MIN."""

import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import (
    Format,
    Record,
    Row,
    by_author,
    check_mention,
    objects,
    offsets,
    position,
    read_json,
    signed,
)
from extraction.formats.categories import note_groups
from extraction.formats.peers.label_studio_export import (
    ATTRIBUTE_SUFFIX,
    CATEGORIES,
    ID_KEY,
    write,
    write_tasks,
)
from extraction.formats.source import Source
from extraction.formats.units import Units
from extraction.formats.unread import RESULTS, incomplete
from extraction.records import expect, parse_record
from extraction.spans import Example
from extraction.text import UNSPACED

_ = gettext_noop
_BREAKS = re.compile(r"[\r\n]|\\n")  # a region's wording has a backslash and an n for a line break
_LETTERS = re.compile(rf"[^\W{UNSPACED}]+")
_PATH = re.compile(r"(/data/(upload|local-files)/|(s3|gs|azure-blob)://|upload/\d+/)[^\n]+|https?://\S+\.txt")
_YES_OR_NO = ("yes", "no", "true", "false", "是", "否")
BOOKKEEPING = ("annotation_id", "created_at", "updated_at", "lead_time")


def _is_regions(value: Any) -> bool:
    return (
        type(value) is list
        and bool(value)
        and all(type(v) is dict and {"start", "labels"} <= v.keys() for v in value)
    )


def _is_min(record: Record) -> bool:
    return {"annotation_id", "annotator"} <= record.keys() or any(map(_is_regions, record.values()))


def _is_task(record: Record) -> bool:
    return type(record.get("data")) is dict and "text" not in record


def recognise(source: Source) -> bool:
    """Say whether the source holds Label Studio's JSON."""
    return any(_is_task(record) or _is_min(record) for record in source.head_records)


def _record(source: Source, data: Record, task_id: Any) -> Record:
    """The text's key is in the project's config, which is not in the file: `text`, or else the longest string."""
    strings = {key: len(value) for key, value in data.items() if type(value) is str}
    if not strings:
        raise Refused("no_text", _("The task's data has no text."))
    if "column" not in source.seen:
        key = source.hints.column or ("text" if "text" in strings else max(strings, key=strings.__getitem__))
        source.seen |= {"column": key, "columns": list(strings)[:50]}
    text = expect(data.pop(source.seen["column"], None), str, source.seen["column"])
    if _PATH.fullmatch(text):
        message = _(
            "The task holds the path of a file, not its text. Put each file's text in place of its path."
        )
        raise Refused("path_for_text", message)
    record = {"text": text, "id": data.pop(ID_KEY, task_id)}
    if data.get("split") == "dev":
        record["split"] = data.pop("split")
    own = data.pop("meta") if type(data.get("meta")) is dict else {}
    return record | {"meta": data | own}


def _is_saved_as(found: str, mention: str) -> bool:
    """A browser saves a wording as it showed it, with other blanks; and whole words, where a part was selected."""
    if found != found.strip() and mention == mention.strip():
        return _BREAKS.sub("", mention) == _BREAKS.sub("", found)  # else the offsets may be off by one
    short, long = sorted((" ".join(_BREAKS.sub(" ", each).split()) for each in (found, mention)), key=len)
    before, same, after = long.partition(short or "\0")
    return short.replace(" ", "") == long.replace(" ", "") or (
        bool(same) and bool(_LETTERS.fullmatch(before + after))
    )


def entities_of(text: str, value: Record, units: Units) -> list[Record]:
    """Read the entities of a result.

    Old files count UTF-16 units, and one file may mix both, so each region's wording decides.
    """
    start, end = offsets(value)
    if (mention := value.get("text")) is not None:
        readings = [(start, end), (units.from_utf16(start), units.from_utf16(end))]
        for low, high in sorted(readings, key=lambda reading: text[reading[0] : reading[1]] != mention):
            if low >= 0 and _is_saved_as(text[low:high], str(mention)):
                start, end = low, high
                break
        else:
            check_mention(text, start, end, mention)
    return [
        {"start": start, "end": end, "label": label}
        for label in expect(value.get("labels") or [], list, "labels")
    ]


def _categories(source: Source, item: Record, value: Record) -> list[str]:
    """Read the choices about a whole text. A bare yes says nothing without its question, so that is put before it."""
    question = str(item.get("from_name") or "")
    paths = expect(value.get("taxonomy") or [], list, "taxonomy")
    names = [*map(str, expect(value.get("choices") or [], list, "choices"))]
    names += ["/".join(map(str, expect(path, list, "taxonomy[]"))) for path in paths]
    if question == CATEGORIES:  # our own export has one control for all
        question = ""
    if question:
        names = [f"{question}: {name}" if name.lower() in _YES_OR_NO else name for name in names]
    note_groups(source, names, question)
    return names


def _answer(text: str, result: Any, source: Source) -> Record:
    notes, categories = source.notes, []
    entities: list[Record] = []
    relations, places, units, others = [], {}, Units(text), []
    lost = False  # whether a region was left out
    for item in objects(result, "result"):
        if item.get("type") != "labels":
            others.append(item)
        elif found := entities_of(text, expect(item.get("value"), dict, "value"), units):
            places[str(item.get("id"))] = len(entities)
            entities += found
        else:
            notes[_("Regions without a label, left out")] += 1
            lost = True
    for item in others:
        value = expect(item.get("value") or {}, dict, "value")
        chosen = value.get("choices") or (value.get("text") if item.get("type") == "textarea" else None)
        if item.get("type") == "relation":
            ends = [position(places, item.get("from_id")), position(places, item.get("to_id"))]
            directions = {"left": [ends[::-1]], "bi": [ends, ends[::-1]]}.get(
                str(item.get("direction")), [ends]
            )
            notes[_("Relations that point both ways, each kept as two")] += len(directions) - 1
            labels = expect(item.get("labels") or ["related"], list, "labels")
            notes[_("Relations without a label, given the label “related”")] += not item.get("labels")
            relations += [
                {"head": head, "tail": tail, "label": label} for head, tail in directions for label in labels
            ]
        elif type(chosen) is list and "id" in item and str(item["id"]) in places:
            name = str(item.get("from_name")).removesuffix(ATTRIBUTE_SUFFIX)
            entities[places[str(item["id"])]].setdefault("attributes", {})[name] = ", ".join(map(str, chosen))
        elif item.get("type") in ("choices", "taxonomy") and "start" not in value:
            categories += _categories(source, item, value)
        else:
            notes[RESULTS] += 1
            lost = lost or "start" in value
    return {"entities": entities, "relations": relations, "categories": categories} | (
        {"lost": True} if lost else {}
    )


def _author(who: Any) -> str:
    if type(who) is dict:
        return str(who.get("email") or who.get("id") or "")
    return "" if who is None else str(who)


def _parse_task(source: Source, task: Record) -> Example:
    record, notes = _record(source, task["data"], task.get("id")), source.notes
    listed = objects(task.get("annotations") or task.get("completions"), "annotations")
    done = [a for a in listed if not (a.get("was_cancelled") or a.get("skipped"))]
    notes[_("Skipped annotations, left out")] += len(listed) - len(done)
    predictions = expect(task.get("predictions") or [], list, "predictions")
    usable = [] if done else [p for p in predictions if type(p) is dict][-1:]
    notes[
        _("Predictions left out: an annotation or a later one replaces them, or only their ids are here")
    ] += len(predictions) - len(usable)
    if usable:
        record |= _answer(record["text"], usable[0].get("result"), source) | {"status": "unlabelled"}
        record.pop("lost", None)
    done.sort(key=lambda annotation: not annotation.get("ground_truth"))
    answers = [
        _answer(record["text"], a.get("result"), source) | {"author": _author(a.get("completed_by"))}
        for a in done
    ]
    if len(answers) > 1:
        for number, answer in enumerate(answers, 1):
            answer["author"] = answer["author"] or f"annotation-{number}"
    if answers and answers[0]["author"]:
        record["annotations"] = answers
        if done[0].get("ground_truth"):  # settled there, so it is no dispute here
            record["status"] = "accepted"
    elif answers:
        record |= {name: answers[0][name] for name in ("entities", "relations", "categories")}
    example = parse_record(record)
    return incomplete(example, notes) if any("lost" in answer for answer in answers) else example


def _parse_min(source: Source, row: Record) -> Example:
    regions = [region for key in list(row) if _is_regions(row[key]) for region in row.pop(key)]
    author, task_id = _author(row.pop("annotator", None)), row.pop("id", None)
    record = _record(source, {key: value for key, value in row.items() if key not in BOOKKEEPING}, task_id)
    if regions or row.get("annotation_id"):
        units = Units(record["text"])
        record["entities"] = [e for region in regions for e in entities_of(record["text"], region, units)]
    return signed(parse_record(record), author)


def _parse(source: Source, row: Any) -> Example:
    return (_parse_task if _is_task(expect(row, dict, "record")) else _parse_min)(source, row)


def read(source: Source) -> Iterator[Row]:
    """Read Label Studio's JSON."""
    rows = read_json(source, partial(_parse, source))
    if any(map(_is_task, source.head_records)):
        return rows
    return by_author(rows, source.notes)


FORMAT = Format("label-studio", "Label Studio", recognise, read, write, "zip")
TASKS = Format("label-studio-json", _("Label Studio, the tasks alone"), write=write_tasks, extension="json")
