"""A mapping says where a record holds its text and entities, and how its offsets count. This applies one."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Record, check_mention, position
from extraction.formats.entity_lists.spo import nearest_pair
from extraction.formats.tagged.tokens import Places, join_tokens, locate_tokens
from extraction.formats.units import Units
from extraction.formats.unread import incomplete, name_entity_fields
from extraction.records import MAX_LABEL, MAX_MARKS, check_meta, check_text, dump_span, parse_record
from extraction.spans import Example, Span
from extraction.text import inside_word

_ = gettext_noop
UNITS = ("characters", "utf16", "tokens")
ENDS = ("excluded", "included", "length")
UNTYPED = "Entity"  # the label of a relation's end that the file gives no type
_DEPTH = 6
_SHORT = 5  # a list up to this length may be a tuple, such as [start, end]
_PIECES = re.compile(
    r"points|offsets?|positions?|locations?|ranges|fragments", re.IGNORECASE
)  # of one entity


def fields_of(value: Any, *, tuples: bool = False, prefix: str = "", depth: int = _DEPTH) -> Record:
    """Flatten a record, with paths such as `position.start` as keys. With `tuples`, short lists are opened too."""
    found: Record = {}
    parts = value.items() if type(value) is dict else enumerate(value) if type(value) is list else ()
    for key, inner in parts:
        is_tuple = (
            tuples
            and type(inner) is list
            and len(inner) <= _SHORT
            and (not any(type(i) is dict for i in inner) or bool(_PIECES.fullmatch(str(key))))
        )
        if depth and (type(inner) is dict or is_tuple):
            found |= fields_of(inner, tuples=tuples, prefix=f"{prefix}{key}.", depth=depth - 1)
        else:
            found[f"{prefix}{key}"] = inner
    return found


def number_in(value: Any) -> int | None:
    """Read a whole number, which may be written as a string, and by pandas with a point."""
    if type(value) is str and re.fullmatch(r"\s*\d{1,9}(\.0)?\s*", value):
        return int(float(value))
    return value if type(value) is int else None


def items_in(fields: Record, path: str) -> list[Record]:
    """List the flattened items of a record's list. With no path, the record is its own one item."""
    if not path:
        return [fields]
    listed = fields.get(path)
    return [fields_of(item, tuples=True) for item in listed if item] if type(listed) is list else []


class Counting(NamedTuple):
    unit: str = UNITS[0]
    base: int = 0
    ends: str = ENDS[0]


class Text:
    """A record's text, which may have come as a list of tokens."""

    def __init__(self, value: Any) -> None:
        self.tokens = value if type(value) is list and all(type(token) is str for token in value) else None
        self.text: str = check_text(value if self.tokens is None else join_tokens(self.tokens))

    @cached_property
    def units(self) -> Units:
        return Units(self.text)

    @cached_property
    def _words(self) -> Places:
        return locate_tokens(self.text, self.tokens or self.text.split())

    def start(self, written: int, counting: Counting) -> int:
        """Convert a start to code points. Negative if there is no such place."""
        if (at := written - counting.base) < 0 or counting.unit == "characters":
            return at
        if counting.unit == "utf16":
            return self.units.from_utf16(at)
        return self._words[at][0] if at < len(self._words) else -1

    def place(self, start: int, end: int, counting: Counting) -> tuple[int, int] | None:
        """Convert a start and an end to code points. None if they do not fit the text."""
        end = (
            start + end if counting.ends == "length" else end + (counting.ends == "included")
        ) - counting.base
        if counting.unit == "tokens":
            end = self._words[end - 1][1] if 0 < end <= len(self._words) else -1
        elif counting.unit == "utf16":
            end = self.units.from_utf16(end)
        start = self.start(start, counting)
        return (start, end) if 0 <= start < end <= len(self.text) else None

    def holds(self, mention: str, start: int, end: int, counting: Counting) -> bool:
        """Say whether a mention is all that stands between two offsets, however the end is counted."""
        places = (self.place(start, end, counting._replace(ends=ends)) for ends in ENDS)
        return any(place and self.text[slice(*place)].strip() == mention.strip() for place in places)


@dataclass(frozen=True)
class Mark:
    """The fields of an item that make one entity. It has a mention, a start and an end, or a mention and a start."""

    mention: str = ""
    start: str = ""
    end: str = ""
    label: str = ""
    counting: Counting = Counting()  # noqa: RUF009  # a tuple
    unit_known: bool = True  # False: the samples had no character that tells UTF-16 from code points
    stated_end: str = ""  # beside a mention, the field that must agree with it

    @cached_property
    def in_utf16(self) -> Counting:
        return self.counting._replace(unit="utf16")

    @cached_property
    def second_piece(self) -> str:
        """Where offsets come as a list of pieces, the field that only an entity with a gap has."""
        found = re.fullmatch(r"(.+)\.0\.([^.]+)", self.start)
        return f"{found[1]}.1.{found[2]}" if found else ""

    def label_in(self, item: Record) -> Any:
        """Give an item's label."""
        label = item.get(self.label) if self.label else UNTYPED
        return str(label) if type(label) is int else label

    def further_labels(self, item: Record) -> list[Any]:
        """Where an item has a list of labels, give those after the first."""
        listed = re.fullmatch(r"(.*\D)\.0", self.label)
        fields = [f"{listed[1]}.{number}" for number in range(1, _SHORT)] if listed else []
        return [item[field] for field in fields if type(item.get(field)) is str]

    def settings(self) -> dict[str, Any]:
        """Give the mark in the words of the option `mapping`."""
        found = {"mention": self.mention, "start": self.start, "end": self.end, "label": self.label}
        if self.start:
            found |= {"unit": self.counting.unit, "base": str(self.counting.base)}
        return {
            name: value
            for name, value in (found | {"ends": self.end and self.counting.ends}).items()
            if value
        }


@dataclass(frozen=True)
class Group:
    """A list of entities; of relations, with two marks; or of events, whose `arguments` are a list in each."""

    path: str
    marks: Sequence[Mark]
    relation: str = ""  # the field of its label
    arguments: "Group | None" = None


@dataclass(frozen=True)
class Links:
    """A list of relations that name their ends by a field of the entities, or with no `key` by position."""

    path: str
    head: str
    tail: str
    label: str
    entities: str  # the path of their list
    key: str = ""


def names_of(entities: Sequence[Record], key: str) -> list[str]:
    """List what relations call each of these items."""
    return [str(item.get(key) if key else number) for number, item in enumerate(entities)]


def written(settings: dict[str, Any]) -> str:
    """Write settings as the option `mapping` takes them."""
    return "; ".join(f"{name}={value}" for name, value in settings.items())


@dataclass(frozen=True)
class Mapping:
    text: str
    groups: Sequence[Group]
    links: Sequence[Links] = ()
    records: str = ""  # the list of records, where one object wraps them all

    def __str__(self) -> str:
        """Lists of entities are spelled out, as those can be changed."""
        parts = [f"text={self.text}"]
        for group in self.groups:
            marks = group.marks[0].settings() if len(group.marks) == 1 else {}
            parts.append(written(({"list": group.path} if group.path else {}) | marks))
        return "; ".join(filter(None, parts))


def _attributes(item: Record) -> dict[str, str]:
    """What an item has under `attributes`, as our own records do."""
    return {
        name.removeprefix("attributes."): str(value).lower() if type(value) is bool else str(value)
        for name, value in item.items()
        if name.startswith("attributes.") and type(value) in (str, int, bool) and len(str(value).strip()) > 0
        if len(str(value)) <= MAX_LABEL and not name.removeprefix("attributes.")[:1].isdigit()
    }


class _Document:
    def __init__(self, text: Text, notes: Counter[str], links: Sequence[Links] = ()) -> None:
        self.text, self.notes = text, notes
        self._naming = [each.key for each in links]  # the fields by which relations name their ends
        self.entities: dict[Span, int] = {}
        self.relations: list[Record] = []
        self.lost = False
        self._read: dict[str, list[tuple[Record, int]]] = defaultdict(
            list
        )  # by list: items, with their entities

    def _number(self, item: Record, field: str) -> int:
        if (number := number_in(item.get(field))) is None:
            raise Refused("wrong_type", _("“%(field)s” must be a whole number."), field=field)
        return number

    def _mention(self, item: Record, mark: Mark) -> str:
        if type(mention := item.get(mark.mention)) is not str:
            raise Refused("wrong_type", _("“%(field)s” must be a string."), field=mark.mention)
        return mention

    def _placed(self, item: Record, mark: Mark) -> tuple[int, int]:
        start, text = self._number(item, mark.start), self.text
        if mark.mention:
            mention, at = self._mention(item, mark), text.start(start, mark.counting)
            if not mark.unit_known and not text.text.startswith(mention, at):
                at = text.start(start, mark.in_utf16)
            check_mention(text.text, at, at + len(mention), mention)
            stated = number_in(item.get(mark.stated_end))
            if stated is not None and not any(
                text.holds(mention, start, stated, counting) for counting in (mark.counting, mark.in_utf16)
            ):
                check_mention(text.text, at, at + stated - start, mention)
            return at, at + len(mention)
        end = self._number(item, mark.end)
        if not (place := text.place(start, end, mark.counting)):
            message = _("The entity %(start)s–%(end)s does not fit the text. Check it, or the mapping.")
            raise Refused("span_outside_text", message, start=start, end=end)
        if not mark.unit_known and text.place(start, end, mark.in_utf16) not in (None, place):
            self.notes[
                _("Entities after an emoji or a rare character; name the mapping's unit to trust them")
            ] += 1
            self.lost = True
        return place

    def _add(self, place: tuple[int, int], label: Any, attributes: dict[str, str] | None = None) -> int:
        if type(label) is not str:
            raise Refused("wrong_type", _("“%(field)s” must be a string."), field="label")
        if label == UNTYPED:
            label = next((span.label for span in self.entities if (span.start, span.end) == place), label)
        return self.entities.setdefault(Span(*place, label, attributes=attributes or {}), len(self.entities))

    def _occurrences(self, mention: str) -> Iterator[tuple[int, int]]:
        text = self.text.text
        for found in re.finditer(re.escape(mention), text) if mention else ():
            if not (inside_word(text, found.start()) or inside_word(text, found.end())):
                yield found.span()

    def _miss(self) -> None:
        self.notes[_("Mentions that are not in their text, left out")] += 1
        self.lost = True

    def _find_all(self, items: Sequence[Record], mark: Mark) -> None:
        """Mark each mention wherever it stands, but inside a longer one only if it stands nowhere else."""
        longest: dict[int, int] = {}  # for each character, the length of the longest entity on it
        for item in sorted(items, key=lambda item: -len(self._mention(item, mark))):
            mention = self._mention(item, mark)
            if not (places := list(self._occurrences(mention))) or len(self.entities) > MAX_MARKS:
                self._miss()
                continue
            free = [
                (start, end)
                for start, end in places
                if min(longest.get(start, 0), longest.get(end - 1, 0)) <= len(mention)
            ]
            self.notes[_("Mentions without offsets that occur more than once, marked in each place")] += (
                len(free) > 1
            )
            for place in free or places[:1]:
                self._add(place, mark.label_in(item))
                longest |= {at: longest.get(at, len(mention)) for at in range(*place)}

    def _relate(self, item: Record, group: Group) -> None:
        if all(mark.start for mark in group.marks):
            places = [self._placed(item, mark) for mark in group.marks]
        else:
            mentions = [self._mention(item, mark) for mark in group.marks]
            if not all(mention and mention in self.text.text for mention in mentions):
                self._miss()
                return
            *starts, chosen = nearest_pair(self.text.text, *mentions)
            self.notes[_("Triples with a wording that occurs more than once, given its nearest mention")] += (
                chosen
            )
            places = [(start, start + len(mention)) for start, mention in zip(starts, mentions, strict=True)]
        head, tail = (
            self._add(place, mark.label_in(item)) for place, mark in zip(places, group.marks, strict=True)
        )
        self.relations.append({"head": head, "tail": tail, "label": item.get(group.relation)})

    def _name_unread(self, item: Record, group: Group, wording: str) -> None:
        if not group.path:  # the record is its own item, and its other fields are kept as metadata
            return
        mark = group.marks[0]
        paths = (mark.mention, mark.start, mark.end, mark.stated_end, mark.label, *self._naming)
        tops = {path.partition(".")[0] for path in (*paths, group.arguments.path if group.arguments else "")}
        read = {name for name in item if name.partition(".")[0] in tops}
        name_entity_fields(item, read, wording, self.notes)

    def take(self, fields: Record, group: Group, trigger: int | None = None) -> None:
        """Read one of a record's lists."""
        items, mark = items_in(fields, group.path), group.marks[0]
        if not (group.relation or mark.start):
            self._find_all(items, mark)
            for item in items:
                self._name_unread(item, group, self._mention(item, mark))
            return
        for item in items:
            if group.relation:
                self._relate(item, group)
                continue
            place = self._placed(item, mark)
            entity = self._add(place, mark.label_in(item), _attributes(item))
            for label in mark.further_labels(item):
                self._add(place, label, _attributes(item))
            self._name_unread(item, group, self.text.text[slice(*place)])
            if mark.second_piece and mark.second_piece in item:
                self.notes[_("Entities in several pieces, of which the first is kept")] += 1
                self.lost = True
            self._read[group.path].append((item, entity))
            if trigger is not None:
                self.relations.append({"head": trigger, "tail": entity, "label": mark.label_in(item)})
            if group.arguments:
                self.take(item, group.arguments, entity)

    def link(self, fields: Record, links: Links) -> None:
        """Read a list of relations between the entities that have been read."""
        read = self._read[links.entities]
        names = names_of([item for item, _entity in read], links.key)
        places = {name: entity for name, (_item, entity) in zip(names, read, strict=True)}
        for item in items_in(fields, links.path):
            head, tail = (position(places, item.get(end)) for end in (links.head, links.tail))
            label = item.get(links.label)
            self.relations.append(
                {"head": head, "tail": tail, "label": str(label) if type(label) is int else label}
            )


def _rest(row: Any, used: set[str], prefix: str = "") -> Record:
    """What a record holds beside the fields that were read."""
    rest = {}
    for key, value in row.items() if type(row) is dict else enumerate(row):
        path = f"{prefix}{key}"
        opened = type(value) is dict and any(other.startswith(f"{path}.") for other in used)
        if path not in used and (not opened or (value := _rest(value, used, f"{path}."))):
            rest[str(key)] = value
    return rest


def parse(mapping: Mapping, notes: Counter[str], row: Any) -> Example:
    """Read one record. Its other fields are its id and metadata."""
    fields = fields_of(row)
    if mapping.text not in fields:
        raise Refused("no_text", _("The record has no “%(field)s”."), field=mapping.text)
    document, used = _Document(Text(fields[mapping.text]), notes, mapping.links), {mapping.text}
    for group in mapping.groups:
        document.take(fields, group)
        own = (
            path for mark in group.marks for path in (mark.mention, mark.start, mark.label, group.relation)
        )
        used.update([group.path] if group.path else own)
    for links in mapping.links:
        document.link(fields, links)
        used.add(links.path)
    rest = _rest(row, used)
    record = {name: rest.pop(name) for name in ("id", "meta", "split", "categories") if name in rest} | {
        "text": document.text.text
    }
    if any(not group.path or type(fields.get(group.path)) is list for group in mapping.groups):
        record["entities"] = list(map(dump_span, document.entities))
    example = parse_record(record | {"relations": document.relations})
    example.labelled = "entities" in record
    example.meta = check_meta(rest | example.meta)
    if example.relations:
        example = example.with_answer(example.answer.in_order())
    else:
        example.entities = sorted(example.entities)
    return incomplete(example, notes) if document.lost else example
