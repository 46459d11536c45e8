"""The record: an Example as JSON. Everything that comes from outside is checked here, once."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any, cast

import orjson

from extraction import exact_json
from extraction.errors import Refused, gettext_noop
from extraction.spans import Answer, Category, Example, Relation, Span

MAX_TEXT = 1_000_000
MAX_ID = 200
MAX_LABEL = 100
MAX_META = 1_000_000  # bytes of JSON
MAX_META_DEPTH = 50
MAX_MARKS = 100_000  # entities in one answer, and relations
MARKS_A_CHARACTER = 5

_ = gettext_noop
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")  # PostgreSQL holds neither
_ESCAPED_UNSTORABLE = re.compile(rb"(?<!\\)(?:\\\\)*\\u(?:0000|d[89a-f])")  # as exact_json writes them
_FIELDS = {
    "text",
    "id",
    "meta",
    "entities",
    "relations",
    "category_confidence",
    "annotations",
    "unknown_labels",
    "near_dev",
    "withheld",
}
_WITH_CATEGORIES = _FIELDS | {"categories"}
_STATE_FIELDS = {
    "status": ("unlabelled", "submitted", "accepted"),
    "split": ("pool", "dev", "gold", "near_gold"),
    "review": ("none", "batch", "override", "imported", "machine"),
}


def expect(value: Any, kind: type, field: str) -> Any:
    """Give `value` if it has exactly this JSON type (so that true is no offset), or refuse."""
    if type(value) is kind:
        return value
    templates = {
        str: _("“%(field)s” must be a string."),
        int: _("“%(field)s” must be a whole number."),
        list: _("“%(field)s” must be a list."),
        dict: _("“%(field)s” must be an object."),
    }
    raise Refused("wrong_type", templates[kind], field=field).at(field=field)


def _object(value: Any, field: str) -> dict[str, Any]:
    """An object, which may come as JSON in a string: snapshots write it so, as Arrow needs one type a column."""
    if type(value) is str and value.startswith("{"):
        with suppress(orjson.JSONDecodeError):
            value = exact_json.loads(value)
    return cast(dict[str, Any], expect(value, dict, field)) if value else {}


def check_storable(value: str, field: str) -> str:
    """Refuse a string that a database could not hold."""
    if _UNSTORABLE.search(value):
        message = _("“%(field)s” holds a NUL or half of a surrogate pair. Remove that character.")
        raise Refused("unstorable_character", message, field=field).at(field=field)
    return value


def check_text(text: Any) -> str:
    """Refuse a text that is empty, too long or unstorable."""
    if not expect(text, str, "text") or text.isspace():
        raise Refused("empty_text", _("The text is empty.")).at(field="text")
    if len(text) > MAX_TEXT:
        message = _("The text has %(length)s characters, and the limit is %(limit)s. Split it.")
        raise Refused("text_too_long", message, length=len(text), limit=MAX_TEXT).at(field="text")
    return check_storable(text, "text")


def are_names(value: Any) -> bool:
    """Say whether a value is a list of strings, each of a length that a label's name may have."""
    return type(value) is list and all(
        type(name) is str and name.strip() and len(name) <= MAX_LABEL for name in value
    )


def check_name(name: Any, field: str = "label") -> str:
    """Refuse a name that is empty, too long or unstorable."""
    if not expect(name, str, field).strip() or len(name) > MAX_LABEL:
        message = _("“%(field)s” must have 1 to %(limit)s characters.")
        raise Refused("bad_name", message, field=field, limit=MAX_LABEL).at(field=field)
    return check_storable(name, field)


def check_span(text: str, span: Span) -> Span:
    """Refuse a span that is empty or outside its text."""
    if not 0 <= span.start < span.end:
        message = _("The entity %(start)s–%(end)s must start at 0 or later and end after its start.")
        raise Refused("empty_span", message, start=span.start, end=span.end).at(field="entities")
    if span.end > len(text):
        message = _(
            "The entity %(start)s–%(end)s passes the end of the text, which has %(length)s characters. "
            "Count characters from 0, with the end excluded."
        )
        error = Refused("span_outside_text", message, start=span.start, end=span.end, length=len(text))
        raise error.at(field="entities")
    check_name(span.label)
    return span


def _confidence(value: Any) -> float | None:
    if value is None or (type(value) in (int, float) and 0 <= value <= 1):
        return cast("float | None", value)
    raise Refused("bad_confidence", _("“confidence” must be a number from 0 to 1.")).at(field="confidence")


def _confidences(row: dict[str, Any], field: str, names: Iterable[str]) -> dict[str, float]:
    """The confidences that an object gives by name, for those names that have one."""
    if not (given := _object(row.get(field), field)):
        return {}
    return {name: value for name in names if (value := _confidence(given.get(name))) is not None}


def _span(text: str, row: Any) -> Span:
    expect(row, dict, "entities[]")
    attributes = _object(row.get("attributes"), "attributes")
    for name, choice in attributes.items():
        check_name(name, "attributes")
        check_name(choice, "attributes")
    source = check_name(row["source"], "source") if row.get("source") else ""
    start, end = expect(row.get("start"), int, "start"), expect(row.get("end"), int, "end")
    sure = _confidences(row, "attribute_confidence", attributes) if attributes else {}
    confidence = _confidence(row.get("confidence"))
    return check_span(text, Span(start, end, row.get("label"), confidence, source, attributes, sure))


def _relation(row: Any, places: Sequence[int]) -> Relation:
    expect(row, dict, "relations[]")
    head, tail = (expect(row.get(end), int, end) for end in ("head", "tail"))
    for end in (head, tail):
        if not 0 <= end < len(places):
            message = _("A relation names entity %(position)s, but there are %(count)s, counted from 0.")
            raise Refused("relation_without_entity", message, position=end, count=len(places)).at(
                field="relations"
            )
    return Relation(
        places[head], places[tail], check_name(row.get("label")), _confidence(row.get("confidence"))
    )


def _marks(text: str, row: dict[str, Any], field: str) -> list[Any]:
    marks: list[Any] = expect(row.get(field) or [], list, field)
    if len(marks) > (limit := min(100 + MARKS_A_CHARACTER * len(text), MAX_MARKS)):
        message = _("“%(field)s” lists %(count)s, and the limit for a text of this length is %(limit)s.")
        raise Refused("too_many_marks", message, field=field, count=len(marks), limit=limit).at(field=field)
    return marks


def _categories(text: str, row: dict[str, Any]) -> list[Category]:
    names = dict.fromkeys(check_name(name, "categories") for name in _marks(text, row, "categories"))
    sure = _confidences(row, "category_confidence", names)
    return [Category(name, sure.get(name)) for name in names]


def parse_answer(text: str, row: Any) -> Answer:
    """Read the `entities`, `relations` and `categories` of a record. One that is listed twice counts once."""
    expect(row, dict, "record")
    spans: dict[Span, int] = {}
    places = [spans.setdefault(_span(text, entity), len(spans)) for entity in _marks(text, row, "entities")]
    relations = [_relation(relation, places) for relation in _marks(text, row, "relations")]
    author = check_name(row["author"], "author") if row.get("author") else ""
    categories = _categories(text, row) if row.get("categories") else ()
    return Answer(list(spans), list(dict.fromkeys(relations)), author, categories)


def check_id(value: Any) -> str | int | None:
    """Refuse an id that is neither a whole number nor a short string."""
    if value is None or (type(value) is int and abs(value) < 2**63):
        return value
    if not 0 < len(expect(value, str, "id")) <= MAX_ID:
        message = _("“%(field)s” must have 1 to %(limit)s characters.")
        raise Refused("bad_id", message, field="id", limit=MAX_ID).at(field="id")
    return check_storable(value, "id")


def _too_deep(meta: dict[str, Any]) -> bool:
    level: list[Any] = [meta]
    for _depth in range(MAX_META_DEPTH):
        inner = (value for each in level for value in (each.values() if type(each) is dict else each))
        if not (level := [value for value in inner if type(value) in (dict, list)]):
            return False
    return True


def check_meta(meta: dict[str, Any], field: str = "meta") -> dict[str, Any]:
    """Refuse free-form JSON that is too large, too deep, or that a database could not hold."""
    if not meta:
        return meta
    if _too_deep(meta):
        message = _("“%(field)s” is nested more than %(limit)s levels deep. Flatten it.")
        raise Refused("too_deep", message, field=field, limit=MAX_META_DEPTH).at(field=field)
    written = exact_json.dumps(meta)
    if len(written) > MAX_META:
        message = _(
            "“%(field)s” takes %(size)s bytes, and the limit is %(limit)s. Leave its largest values out."
        )
        raise Refused("meta_too_large", message, field=field, size=len(written), limit=MAX_META).at(
            field=field
        )
    if _ESCAPED_UNSTORABLE.search(written):
        check_storable("\x00", field)
    return meta


def _state(row: dict[str, Any]) -> dict[str, Any]:
    """The fields in which an export says how far a record has come. With other values, they are metadata."""
    state = {name: row[name] for name, known in _STATE_FIELDS.items() if row.get(name) in known}
    model = row.get("model")
    if model == "" and "review" in state:  # a snapshot has the column in every row
        state["model"] = ""
    elif state.get("review") == "machine" and type(model) in (int, str):
        name = check_name(str(model), "model")
        state["model"] = int(name) if name.isdecimal() and len(name) < 10 else name
    return state


def parse_record(row: Any) -> Example:
    """Read a record. Fields that we do not know are kept as metadata."""
    if "text" not in expect(row, dict, "record"):
        raise Refused("no_text", _("The record has no “text”.")).at(field="text")
    text = check_text(row["text"])
    # Other people's files use this name for metadata too, such as "categories": "cs.CL cs.AI".
    has_categories = are_names(names := row.get("categories"))
    fields = _WITH_CATEGORIES if has_categories else _FIELDS
    marks = {"entities": row.get("entities"), "relations": row.get("relations")}
    if has_categories:
        marks |= {"categories": names, "category_confidence": row.get("category_confidence")}
    answer = parse_answer(text, marks)
    state = _state(row)
    extra = {name: value for name, value in row.items() if name not in fields and name not in state}
    unknown = expect(row.get("unknown_labels") or [], list, "unknown_labels")
    authors = [parse_answer(text, a) for a in expect(row.get("annotations") or [], list, "annotations")]
    has_final = row.get("entities") is not None or has_categories
    if authors and not has_final:
        answer = authors[0]
    return Example(
        text,
        answer.entities,
        answer.relations,
        id=check_id(row.get("id")),
        meta=check_meta(extra | _object(row.get("meta"), "meta")),
        labelled=(has_final or bool(authors)) and state.get("status") != "unlabelled",
        unknown_labels=frozenset(check_name(name) for name in unknown),
        annotations=tuple(authors),
        categories=answer.categories,
        near_dev=row.get("near_dev") is True,
        **state,
    )


def dump_span(span: Span) -> dict[str, Any]:
    """Write an entity as JSON."""
    row: dict[str, Any] = {"start": span.start, "end": span.end, "label": span.label}
    if span.attributes:
        row["attributes"] = span.attributes
    if span.attribute_confidence:
        row["attribute_confidence"] = span.attribute_confidence
    if span.confidence is not None:
        row["confidence"] = span.confidence
    if span.source:
        row["source"] = span.source
    return row


def _dump_relation(relation: Relation) -> dict[str, Any]:
    row: dict[str, Any] = {"head": relation.head, "tail": relation.tail, "label": relation.label}
    if relation.confidence is not None:
        row["confidence"] = relation.confidence
    return row


def dump_answer(answer: Answer) -> dict[str, Any]:
    """Write entities and relations as JSON, and categories if there are any."""
    row: dict[str, Any] = {"author": answer.author} if answer.author else {}
    row["entities"] = [dump_span(span) for span in answer.entities]
    row["relations"] = [_dump_relation(relation) for relation in answer.relations]
    if answer.categories:
        row["categories"] = [category.label for category in answer.categories]
        if sure := {each.label: each.confidence for each in answer.categories if each.confidence is not None}:
            row["category_confidence"] = sure
    return row


def dump_record(example: Example) -> dict[str, Any]:
    """Write an example as a record."""
    row: dict[str, Any] = {} if example.id is None else {"id": example.id}
    row["text"] = example.text
    row["meta"] = example.meta
    for name in (*_STATE_FIELDS, "model"):
        if value := getattr(example, name):
            row[name] = value
    if example.near_dev:
        row["near_dev"] = True
    if example.labelled or example.status or example.entities or example.categories:
        row |= dump_answer(example.answer)
    if example.unknown_labels:
        row["unknown_labels"] = sorted(example.unknown_labels)
    if example.annotations:
        row["annotations"] = [dump_answer(answer) for answer in example.annotations]
    return row
