"""brat standoff: a .txt and an .ann for each document."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from itertools import pairwise
from pathlib import PurePosixPath

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, check_mention, position
from extraction.formats.source import Source
from extraction.formats.standoff.brat_export import NAMES_FILE, write
from extraction.formats.text import whole_text
from extraction.formats.unread import EVENTS, SHARED_TRIGGERS, incomplete
from extraction.records import MAX_ID, parse_record
from extraction.spans import Example

__all__ = ["EVENTS_FORMAT", "FORMAT", "NAMES_FILE", "read_names", "read_pair"]

_ = gettext_noop
_ENTITY = re.compile(r"(T\w+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_RELATION = re.compile(r"R\w+\t(\S+) ([^\s:]+):(\w+) ([^\s:]+):(\w+)\s*")
_EVENT = re.compile(r"(E\w+)\t[^\s:]+:(\w+)((?: +[^\s:]+:\w+)*)\s*")
_ATTRIBUTE = re.compile(r"[AM]\w+\t(\S+) (\w+)(?: (\S+))?\s*")
_LINK = re.compile(r"N\w+\t\S+ (\w+) ([^\s:]+):(\S+)(?:\s.*)?")  # to a knowledge base
_EQUIVALENCE = re.compile(r"\*\t(\S+)((?: +\w+)+)\s*")
_ON_OTHERS = _("Attributes and relations of relations or of entities with gaps, left out")


def recognise(source: Source) -> bool:
    """Say whether the source holds brat's standoff files."""
    return source.suffix == ".ann" or any(_ENTITY.fullmatch(line) for line in source.head[:1])


def read_names(source: Source) -> dict[str, str]:
    """Read our export's names for the types that brat cannot spell."""
    return {key: name for record in source.head_records for key, name in record.items()}


class _Document:
    def __init__(self, text: str, names: Mapping[str, str]) -> None:
        self.text, self.notes = text, Counter[str]()
        self.name: Callable[[str], str] = lambda written: names.get(written, written)
        self.entities: list[Record] = []
        self.relations: list[Record] = []
        self.places: dict[str, int] = {}
        self.triggers: dict[str, str] = {}  # by event
        self.with_event: set[str] = set()  # the triggers
        self.unheld: set[str] = set()  # the ids of what was left out

    def _entity(self, key: str, label: str, where: str, mention: str | None) -> None:
        pieces = sorted((int(start), int(end)) for start, end in map(str.split, where.split(";")))
        start, end = pieces[0][0], pieces[-1][1]
        if any(self.text[before[1] : after[0]].strip() for before, after in pairwise(pieces)):
            self.notes[_("Entities with a gap, left out")] += 1
            self.unheld.add(key)
            return
        if mention is not None and "".join(mention.split()) != "".join(self.text[start:end].split()):
            check_mention(self.text, start, end, mention)
        self.places[key] = len(self.entities)
        self.entities.append({"start": start, "end": end, "label": self.name(label), "attributes": {}})

    def _event(self, key: str, trigger: str, arguments: str) -> None:
        """An event is its trigger, with a relation for each role."""
        self.notes[SHARED_TRIGGERS] += trigger in self.with_event
        self.with_event.add(trigger)
        for role, _colon, argument in (each.partition(":") for each in arguments.split()):
            if self._place(trigger) is None or self._place(argument) is None:
                self.notes[EVENTS] += 1
            else:
                self._relate(role.rstrip("0123456789") or role, trigger, argument)

    def _place(self, key: str) -> int | None:
        """Wherever an event is named, its trigger stands for it."""
        return self.places.get(self.triggers.get(key, key))

    def _relate(self, label: str, *ends: str) -> None:
        keys = [self.triggers.get(end, end) for end in ends]
        if self.unheld.isdisjoint(keys):
            head, tail = (position(self.places, key) for key in keys)
            self.relations.append({"head": head, "tail": tail, "label": self.name(label)})
        else:
            self.notes[_ON_OTHERS] += 1

    def _set(self, key: str, attribute: str, value: str) -> None:
        if (place := self._place(key)) is None:
            self.notes[_ON_OTHERS] += 1
        elif self.entities[place]["attributes"].setdefault(
            self.name(attribute), self.name(value)
        ) != self.name(value):
            self.notes[_("Further values of one attribute, left out")] += 1

    def take(self, line: str) -> None:
        if found := _ENTITY.fullmatch(line):
            self._entity(*found.groups())
        elif found := _EVENT.fullmatch(line):
            self._event(*found.groups())
        elif found := _RELATION.fullmatch(line):
            ends = (found[5], found[3]) if (found[2], found[4]) == ("Arg2", "Arg1") else (found[3], found[5])
            self._relate(found[1], *ends)
        elif found := _EQUIVALENCE.fullmatch(line):
            for pair in pairwise(found[2].split()):
                self._relate(found[1], *pair)
        elif found := _ATTRIBUTE.fullmatch(line):
            self._set(found[2], found[1], found[3] or "true")
        elif found := _LINK.fullmatch(line):
            self._set(*found.groups())
        elif line[0] in "E#":
            self.notes[EVENTS if line[0] == "E" else _("Notes left out")] += 1
            self.unheld.add(line.partition("\t")[0])
        else:
            raise Refused("bad_line", _("This is not a line of brat's format: “%(found)s”."), found=line[:80])


def _marked(
    text: str, lines: list[tuple[int, str]], names: Mapping[str, str]
) -> tuple[_Document, list[Refused]]:
    document, errors = _Document(text, names), []
    document.triggers = {found[1]: found[2] for _number, line in lines if (found := _EVENT.fullmatch(line))}
    for number, line in sorted(
        lines, key=lambda item: (item[1][0] in "RAMN*", item[1][0] == "E")
    ):  # these may precede their ends
        try:
            document.take(line)
        except Refused as error:
            errors.append(error.at(line=number))
            document.unheld.add(line.partition("\t")[0])  # so that its relations are not listed as well
    return document, errors


def read_pair(text: Source, marks: Source, names: Mapping[str, str], *more: Source) -> Iterator[Row]:
    """Read one text with its annotation files."""
    whole = whole_text(text)
    lines = [(number, line) for file in (marks, *more) for number, line in file.lines() if line.strip()]
    document, errors = _marked(whole, lines, names)
    if errors and "\r\n" in whole:  # git and editors on Windows lengthen line breaks, but move no offsets
        shorter, still_wrong = _marked(whole.replace("\r\n", "\n"), lines, names)
        if not still_wrong:
            document, errors = shorter, []
            document.notes[
                _("Texts read without Windows line breaks, as only then do their offsets fit")
            ] += 1
    if errors and text.start.startswith(BOM_UTF8):  # brat counts the mark as a character
        moved, still_wrong = _marked(f"\ufeff{whole}", lines, names)
        if not still_wrong:
            document, errors = moved, []
            document.text = whole
            for entity in document.entities:
                entity["start"], entity["end"] = max(entity["start"] - 1, 0), entity["end"] - 1
    marks.notes.update(document.notes)
    yield from errors
    key = str(PurePosixPath(marks.name).with_suffix(""))[-MAX_ID:]
    record = {"entities": document.entities, "relations": document.relations}
    row = attempt(None, parse_record, {"id": key, "text": document.text} | record)
    lost = errors or any(unheld.startswith("T") for unheld in document.unheld)
    yield incomplete(row, marks.notes) if lost and isinstance(row, Example) else row


def read(source: Source) -> Iterator[Row]:
    """Read brat's standoff files."""
    beside = source.path.with_suffix(".txt")
    if source.path.suffix != ".ann" or not beside.exists():
        message = _("A brat .ann file needs the .txt of the same name. Put both in a ZIP.")
        raise Refused("brat_without_text", message)
    return read_pair(Source(beside, encoding=source.named_encoding), source, {})


FORMAT = Format("brat", "brat", recognise, read, write, "zip", takes_codes=True)
EVENTS_FORMAT = Format(
    "brat-events",
    _("brat, with relations as the roles of events"),
    write=partial(write, as_events=True),
    extension="zip",
    takes_codes=True,
)
