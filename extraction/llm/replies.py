"""Replies turned into answers. The model names wordings; we find their offsets, and drop what it made up."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, product
from typing import Any

from extraction.errors import Refused
from extraction.llm.prompt import Prompt
from extraction.records import check_name
from extraction.rules.matcher import Matcher, Rule
from extraction.spans import Answer, Category, Relation, Span

_MISSHAPEN = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_STARTS_TRIED = 20


def _json_in(content: str, fields: set[str]) -> dict[str, Any]:
    """Find the object with one of these fields, after any reasoning and inside any code fence or prose."""
    rest = content.rpartition("</think>")[2].partition("<think>")[0]
    for start in islice(re.finditer(r"\{", rest), _STARTS_TRIED):
        with suppress(*_MISSHAPEN):
            found = json.JSONDecoder(strict=False).raw_decode(rest, start.start())[0]
            if fields & found.keys():
                return dict(found)
    return {}


def _attributes(prompt: Prompt, entity: dict[str, Any]) -> dict[str, str]:
    given, known, kept = entity.get("attributes") or {}, prompt.attributes.get(entity["label"], {}), {}
    for name, value in given.items() if isinstance(given, dict) else ((a["name"], a["value"]) for a in given):
        if name in known and (not known[name] or value in known[name]):
            with suppress(Refused):
                kept[name] = check_name(value)
    return kept


def _entities(prompt: Prompt, text: str, named: list[dict[str, Any]]) -> list[Span]:
    """A wording is marked wherever it stands. Listed as often as it stands there, each place has its own reading."""
    readings, places = defaultdict(list), defaultdict(list)
    for entity in named:
        if (wording := entity["text"].strip()) and wording in text and entity["label"] in prompt.entities:
            readings[wording].append(entity)
    for span in Matcher([Rule("wording", list(readings))]).find(text):
        places[text[span.start : span.end]].append(span)
    spans = []
    for wording, found in places.items():
        listed = readings[wording]
        for place, entity in zip(
            found, listed if len(listed) == len(found) else listed[:1] * len(found), strict=True
        ):
            spans.append(
                Span(place.start, place.end, entity["label"], None, "llm", _attributes(prompt, entity))
            )
    return sorted(spans)


def _relations(prompt: Prompt, text: str, spans: list[Span], named: list[dict[str, Any]]) -> list[Relation]:
    """Each joins the closest mentions of its two wordings that it may link, and that it has not linked yet."""
    mentions, links = defaultdict(list), list[Relation]()
    for at, span in enumerate(spans):
        mentions[text[span.start : span.end]].append(at)
    for link in (each for each in named if each["label"] in prompt.relations):
        allowed = prompt.allowed.get(link["label"])
        fitting = [
            Relation(head, tail, link["label"])
            for head, tail in product(mentions[link["head"].strip()], mentions[link["tail"].strip()])
            if head != tail and (allowed is None or (spans[head].label, spans[tail].label) in allowed)
        ]
        if new := set(fitting).difference(links):
            links.append(
                min(new, key=lambda each: (abs(spans[each.head].start - spans[each.tail].start), each))
            )
    return links


def _answer(prompt: Prompt, text: str, result: Any) -> Answer | None:
    try:
        parts = {name: result[name] or [] for name in prompt.shape if name in result}
        if not parts or not all(isinstance(part, list) for part in parts.values()):
            return None
        spans = _entities(prompt, text, parts.get("entities", []))
        names = [name for name in parts.get("categories", []) if name in prompt.category_names]
        links = _relations(prompt, text, spans, parts.get("relations", []))
    except _MISSHAPEN:
        return None
    return Answer(spans, links, categories=[Category(name) for name in dict.fromkeys(names)])


def read_reply(prompt: Prompt, texts: Sequence[str], content: str) -> list[Answer | None]:
    """Read the answer for each text of a request. None where it is missing or has the wrong shape."""
    found = _json_in(content, {"results", *prompt.shape})
    if len(texts) == 1 and "results" not in found:
        return [_answer(prompt, texts[0], found)]
    results = found.get("results")
    rows = [row for row in results if isinstance(row, dict)] if isinstance(results, list) else []
    by_id = {str(row.get("id")): row for row in rows}
    # Numbered in another way, such as from 0, the answers would go to the wrong texts.
    if len(by_id) < len(rows) or by_id.keys() - {str(n) for n in range(1, len(texts) + 1)}:
        by_id = {}
    return [_answer(prompt, text, by_id.get(str(n))) for n, text in enumerate(texts, 1)]
