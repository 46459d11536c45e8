"""Naming whatever looks like annotation and was not read, and the questions that a trusted import must ask."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.losses import detailed
from extraction.formats.preparing import layout
from extraction.spans import Example
from extraction.text import inside_word

_ = gettext_noop
FIELDS = _("Fields that look like annotation, kept as metadata only")
ENTITY_FIELDS = _("Fields of entities that were not read; to keep one, put it under “attributes”")
MARKUP = _("Texts that seem to hold tags, markup or offsets, taken as they stand")
TAG_COLUMNS = _("Columns that hold tags, and were not read")
REPEATED = _("Entities that several tag columns repeat; if those are people or predictions, name one column")
REPLACED = _("Answers replaced by the same person's later row")
EVENTS = _("Roles of events that could not be read, left out")
RESULTS = _("Results that are neither entities, relations, attributes nor categories, left out")
BETWEEN_WORDS = _("Relations between words that are not entities, left out")
CONCEPTS = _("Relations between concepts, left out")
SLOTS = _("Triples with further slots, which are kept as metadata only")
SHARED_TRIGGERS = _("Events joined into one, as they have the same trigger and type")
LAYERS = _("Annotation layers that were not read")
SLOTS_KEY = "spo_slots"
_UNREAD = {CONCEPTS, SLOTS, FIELDS, MARKUP, TAG_COLUMNS, REPEATED, REPLACED, EVENTS, RESULTS, BETWEEN_WORDS}
_UNREAD |= {SHARED_TRIGGERS, LAYERS}

_MAX_NOTES = 50
_DEPTH = 5
_ITEMS = 5  # looked at in each list
_JUDGED = 20_000  # entities that are enough to tell whether most cut a word
_NAME = re.compile(
    r"entit(?:y|ies)|(?<![a-z])(?:ner|spans?|spo|triples?|mentions|annotations?)(?![a-z])|实体", re.IGNORECASE
)
# An entity's fields that say where it stands, what it is called or who made it, and nothing about the thing itself.
_BOOKKEEPING = re.compile(
    r"^\d|id$|^(?:attribute|source|author|user|colou?r)|text|mention|word|token|start|begin|end$|^end|offset|pos|"
    r"idx|index|len|score|conf|prob|created|updated",
    re.IGNORECASE,
)
_TAGS = re.compile(r"(?:^|[\s\x02'\"])(?:B[-_][A-Z]{2}|[A-Z]{2,30}[-_]B(?![\w-]))")
# JSON or Python inside a string: a list of lists or of objects, or an object of lists.
_WRITTEN_OUT = re.compile(r"""\s*(?:\[\s*[\[({].*\d|\{\s*["'][^"']+["']\s*:\s*\[)""")
_MARKUP = re.compile(
    r"""\{\{[^{}:]{1,40}:[^{}]{1,200}\}\}                    # {{label:text}}
      | \[[@$][^\[\]]{1,200}\#[^\[\]]{1,40}\*\]              # [@text#Label*]
      | \]\([A-Z_]{2,30}\)                                   # [text](LABEL)
      | </[^\W\d][\w.:-]{0,40}>                              # an XML tag's end
      | /[a-z]{1,3}[ ]{1,2}[^\s/]{1,20}/[a-z]{1,3}[ ]{1,2}[^\s/]{1,20}/[a-z]  # word/tag
      | \t(?:[BI][-_]\w|\d{1,9}[\t -]\d{1,9}\t)              # a column of tags, or of offsets
      | \|\d{1,9}\s{1,8}\d{1,9}\s
      | \x02""",
    re.VERBOSE,
)


def _is_mark(item: Any, text: str) -> bool:
    """Say whether a list's item has a pair of numbers, or a wording of the text beside another value."""
    if type(item) not in (list, dict):
        return False
    parts = list(item.values() if type(item) is dict else item)
    quoted = any(type(part) is str and len(part) > 1 and part in text for part in parts)
    return sum(type(part) is int for part in parts) > 1 or (quoted and len(parts) > 1)


def _holds_marks(value: Any, text: str, depth: int = _DEPTH) -> bool:
    if type(value) is str:
        return bool(_WRITTEN_OUT.match(value) or ("B" in value and _TAGS.search(value)))
    if not depth or type(value) not in (list, dict):
        return False
    if type(value) is dict:
        return any(_holds_marks(inner, text, depth - 1) for inner in value.values())
    return any(_is_mark(item, text) or _holds_marks(item, text, depth - 1) for item in value[:_ITEMS])


@lru_cache(1024)
def _names_marks(name: str) -> bool:
    return bool(_NAME.search(name)) and not name.lower().endswith("id")


def _is_annotation(name: str, value: Any, text: str) -> bool:
    if _names_marks(name) and type(value) in (str, list, dict) and value:
        return True
    return name.endswith(("offset", "_position")) or _holds_marks(value, text)


def _count(notes: Counter[str], what: str, name: str) -> None:
    key = detailed(what, name)
    notes[key if key in notes or len(notes) < _MAX_NOTES else what] += 1


def name_fields(example: Example, notes: Counter[str], declared: Any = None) -> None:
    """Count the metadata that looks like annotation, except what the record's own `meta` has `declared`."""
    for name, value in example.meta.items():
        known = name in (SLOTS_KEY, layout.KEY) or (type(declared) is dict and name in declared)
        if not known and _is_annotation(name, value, example.text):
            _count(notes, FIELDS, name)


def name_entity_fields(
    item: Mapping[str, Any], read: Container[str], wording: str, notes: Counter[str]
) -> None:
    """Count an entity's fields that are not among those `read`, and may say something of it, as "negated" does."""
    for name, value in item.items():
        said = value not in (None, "", [], {}, wording) and not (
            type(value) is int and value > 1
        )  # or an offset
        if said and name not in read and not _BOOKKEEPING.search(name):
            _count(notes, ENTITY_FIELDS, name)


def watched(rows: Iterable[Example | Refused], notes: Counter[str]) -> Iterator[Example | Refused]:
    """Pass rows on, counting the texts that hold markup. Empty texts are passed over, unless there is nothing else."""
    empty, passed = None, False
    for row in rows:
        if isinstance(row, Refused):
            if row.code == "empty_text":
                notes[_("Empty texts, passed over")] += 1
                empty = empty or row
                continue
        elif not (row.entities or row.status) and _MARKUP.search(row.text):
            notes[MARKUP] += 1
        passed = True
        yield row
    if empty and not passed:
        yield empty


def incomplete(example: Example, notes: Counter[str]) -> Example:
    """Make an example that may lack an entity unlabelled. What it has becomes a suggestion."""
    notes[_("Documents that may lack an entity; they stay unlabelled, with the rest as suggestions")] += 1
    example.labelled, example.status, example.annotations = False, "unlabelled", ()
    return example


class Doubts:
    """The signs that a file was misread, gathered as its documents pass."""

    def __init__(self) -> None:
        self.documents = self.entities = self.categories = self.cutting = 0

    def see(self, example: Example) -> None:
        """Take one more document into account."""
        self.documents += 1
        self.categories += len(example.categories)
        if self.entities < _JUDGED:
            for answer in example.annotations or (example,):
                for span in answer.entities:
                    self.entities += 1
                    self.cutting += inside_word(example.text, span.end) or inside_word(
                        example.text, span.start
                    )

    @property
    def cuts_words(self) -> bool:
        return self.cutting * 2 > self.entities

    def questions(self, notes: Mapping[str, int], *, trusted: bool) -> list[Refused]:
        """List the reasons to look again. A lack of entities is one only in work that is to be trusted."""
        found = []
        if trusted and self.documents and not (self.entities or self.categories):
            found.append(Refused("no_entities", _("No document has an entity.")))
        if self.cuts_words:
            message = _(
                "%(count)s of %(total)s entities start or end inside a word. "
                "If each lacks its last character, read the ends as included (ends_included)."
            )
            found.append(Refused("entities_cut_words", message, count=self.cutting, total=self.entities))
        for key, count in notes.items():
            what, _tab, detail = key.partition("\t")
            if count and what == FIELDS and detail:
                message = _(
                    "“%(name)s” looks like annotation, and was not read. To import it, try the format “Records "
                    "with a list of entities” (mapped), or write it as “entities” with “start”, “end” and “label”."
                )
                found.append(Refused("annotation_unread", message, name=detail))
            elif count and what == ENTITY_FIELDS and detail:
                message = _(
                    "Entities have a field “%(name)s”, which was not read. To keep it, put it under “attributes”."
                )
                found.append(Refused("annotation_unread", message, name=detail))
            elif count and what in _UNREAD:
                found.append(Refused("annotation_unread", what))
        return found

    def check(self, notes: Mapping[str, int], name: str) -> None:
        """Refuse to trust a file that may have been misread."""
        if found := self.questions(notes, trusted=True):
            message = _(
                "Nothing was taken from %(name)s, as it may have been misread. "
                "Import it as suggestions, or trust it anyway (trust_anyway)."
            )
            raise Refused("needs_confirmation", message, name=name).because(found)
