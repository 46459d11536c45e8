"""brat standoff: a .txt and an .ann for each document."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from itertools import pairwise
from pathlib import PurePosixPath

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, check_mention, position
from extraction.formats.source import Source
from extraction.formats.standoff.brat_export import NAMES_FILE, write
from extraction.formats.text import whole_text
from extraction.formats.unread import EVENTS, incomplete
from extraction.records import MAX_ID, parse_record
from extraction.spans import Example

__all__ = ["FORMAT", "NAMES_FILE", "read_names", "read_pair"]

_ = gettext_noop
_ENTITY = re.compile(r"(T\w+)\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)(?:\t(.*))?")
_RELATION = re.compile(r"R\w+\t(\S+) ([^\s:]+):(\w+) ([^\s:]+):(\w+)\s*")
_EVENT = re.compile(r"(E\w+)\t[^\s:]+:(\w+)((?: +[^\s:]+:\w+)*)\s*")
_ATTRIBUTE = re.compile(r"[AM]\w+\t(\S+) (\w+)(?: (\S+))?\s*")
_ON_OTHERS = _("Attributes and relations of events or of entities with gaps, left out")
_UNHELD = {
    "E": EVENTS,
    "N": _("Links to a knowledge base, left out"),
    "*": _("Equivalences left out"),
    "#": _("Notes left out"),
}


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
        """An event is its trigger, with a relation for each role. Where it is an argument, its trigger stands for it."""
        self.unheld.add(key)
        for role, _colon, argument in (each.partition(":") for each in arguments.split()):
            ends = [trigger, self.triggers.get(argument, argument)]
            if all(end in self.places for end in ends):
                head, tail = (self.places[end] for end in ends)
                self.relations.append(
                    {"head": head, "tail": tail, "label": self.name(role.rstrip("0123456789") or role)}
                )
            else:
                self.notes[EVENTS] += 1

    def take(self, line: str) -> None:
        if found := _ENTITY.fullmatch(line):
            self._entity(*found.groups())
        elif found := _EVENT.fullmatch(line):
            self._event(*found.groups())
        elif line[0] in _UNHELD:
            self.notes[_UNHELD[line[0]]] += 1
            self.unheld.add(line.partition("\t")[0])
        elif found := _RELATION.fullmatch(line):
            ends = (found[5], found[3]) if (found[2], found[4]) == ("Arg2", "Arg1") else (found[3], found[5])
            if self.unheld.isdisjoint(ends):
                head, tail = (position(self.places, end) for end in ends)
                self.relations.append({"head": head, "tail": tail, "label": self.name(found[1])})
            else:
                self.notes[_ON_OTHERS] += 1
        elif found := _ATTRIBUTE.fullmatch(line):
            if found[2] in self.places:
                attributes = self.entities[self.places[found[2]]]["attributes"]
                attributes[self.name(found[1])] = self.name(found[3] or "true")
            else:
                self.notes[_ON_OTHERS] += 1
        else:
            raise Refused("bad_line", _("This is not a line of brat's format: “%(found)s”."), found=line[:80])


def _marked(
    text: str, lines: list[tuple[int, str]], names: Mapping[str, str]
) -> tuple[_Document, list[Refused]]:
    document, errors = _Document(text, names), []
    document.triggers = {found[1]: found[2] for _number, line in lines if (found := _EVENT.fullmatch(line))}
    for number, line in sorted(
        lines, key=lambda item: (item[1][0] in "RAM", item[1][0] == "E")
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


FORMAT = Format("brat", "brat", recognise, read, write, "zip")
