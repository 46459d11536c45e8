"""What every format is made of."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Any

from extraction import exact_json
from extraction.chunks import chunks
from extraction.errors import Refused, gettext_noop
from extraction.formats.scratch import Spool, grouped
from extraction.formats.source import Source
from extraction.formats.unread import REPLACED, name_fields
from extraction.records import expect
from extraction.spans import Example

_ = gettext_noop
Row = Example | Refused  # a reader yields a bad line and goes on, so that all are listed at once
# A writer counts what its format cannot hold in the second argument.
Writer = Callable[[Iterable[Example], Counter[str]], Iterator[bytes]]
Record = dict[str, Any]


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    recognise: Callable[[Source], bool] | None = None
    read: Callable[[Source], Iterator[Row]] | None = None
    write: Writer | None = None
    extension: str = "txt"
    takes_codes: bool = False  # its writer takes `is_code`, which says whether an attribute holds a code


def attempt(line: int | None, parse: Callable[[Any], Example], raw: Any) -> Row:
    """Parse one row, giving its refusal instead of raising it."""
    try:
        example = parse(raw)
    except Refused as error:
        return error.at(line=line)
    example.line = line
    return example


def located(error: Refused, example: Example) -> Refused:
    """Give the error, at the place in the file where the example stood."""
    error.line, error.file, error.in_array = example.line, example.file, example.in_array
    return error


def read_json(source: Source, parse: Callable[[Any], Example]) -> Iterator[Row]:
    """Parse each JSON record of a file."""
    in_array = source.in_array
    for number, record in source.records():
        row = record.at(line=number) if isinstance(record, Refused) else attempt(number, parse, record)
        row.in_array = in_array
        if isinstance(row, Example) and row.meta:
            name_fields(row, source.notes, record.get("meta") if type(record) is dict else None)
        yield row


def json_lines(records: Iterable[Any]) -> Iterator[bytes]:
    """Write records as JSON, one a line."""
    return (exact_json.dumps(record) + b"\n" for record in records)


@dataclass(frozen=True)
class Survey:
    """The labels of a whole dataset, in the order in which they first occur."""

    entities: dict[str, None]
    relations: dict[str, None]
    categories: dict[str, None]
    heads: dict[tuple[str, str], None]  # an entity's label, with that of a relation that starts at it


@contextmanager
def surveyed(examples: Iterable[Example]) -> Iterator[tuple[Survey, Iterator[Example]]]:
    """See all examples before the first is written, for a format whose shape depends on them. They wait on disk."""
    survey = Survey({}, {}, {}, {})
    with closing(Spool[list[Example]]()) as spool:
        for chunk in chunks(examples, 100_000, lambda example: 200 + len(example.text)):
            survey.entities.update((span.label, None) for e in chunk for span in e.entities)
            survey.relations.update((link.label, None) for e in chunk for link in e.relations)
            survey.categories.update((each.label, None) for e in chunk for each in e.categories)
            survey.heads.update(
                ((e.entities[r.head].label, r.label), None) for e in chunk for r in e.relations
            )
            spool.add(chunk)
        yield survey, chain.from_iterable(spool)


def objects(value: Any, field: str) -> list[Record]:
    """Read a list of objects, which may be missing."""
    return [expect(item, dict, f"{field}[]") for item in expect(value or [], list, field)]


def offsets(row: Record, start: str = "start", end: str = "end") -> tuple[int, int]:
    """Read a start and an end, refusing what is no whole number."""
    return expect(row.get(start), int, start), expect(row.get(end), int, end)


def exclude_ends(entities: Any, source: Source) -> None:
    """Move each entity's end past its last character, if the user says that the file includes it."""
    if source.hints.ends_included and type(entities) is list:
        for entity in entities:
            if type(entity) is dict and type(entity.get("end")) is int:
                entity["end"] += 1


def check_mention(text: str, start: int, end: int, mention: Any) -> None:
    """Check an entity against its wording.

    Where a file repeats an entity's wording, it must be what the offsets say.
    """
    if mention is not None and text[start:end] != mention:
        message = _(
            "“%(mention)s” is not at %(start)s–%(end)s, where the text has “%(found)s”. Check the offsets."
        )
        values = {"mention": str(mention)[:80], "found": text[start:end][:80], "start": start, "end": end}
        raise Refused("mention_mismatch", message, **values)


def position(places: Mapping[str, int], entity_id: Any) -> int:
    """Find an entity's position. For formats whose relations name their ends by id."""
    if str(entity_id) not in places:
        message = _("A relation names the entity %(id)s, which is not in this document.")
        raise Refused("relation_without_entity", message, id=str(entity_id)[:80]).at(field="relations")
    return places[str(entity_id)]


def signed(example: Example, author: Any) -> Example:
    """Give the example, with its answer marked as this author's."""
    if author not in (None, "") and example.labelled:
        example.annotations = (replace(example.answer, author=str(author)[:100]),)
    return example


def pooled(notes: Counter[str], group: Sequence[Example]) -> Example:
    """Make one example of a text's rows, with each author's last answer."""
    first = next((example for example in group if example.labelled), group[0])
    if answers := {answer.author: answer for example in group for answer in example.annotations}:
        notes[REPLACED] += sum(own != answers[own.author] for row in group for own in row.annotations)
        first.annotations = tuple(answers.values())
        return first.with_answer(first.annotations[0])
    return first


def merged(
    rows: Iterable[Row],
    key: Callable[[Example], str | None],
    merge: Callable[[list[Example]], Example],
) -> Iterator[Row]:
    """Join the rows of one text.

    For files that repeat a text, as once for each author: one example a key. No key: it stands alone.
    """
    for group in grouped(rows, lambda row: None if isinstance(row, Refused) else key(row)):
        examples = [row for row in group if isinstance(row, Example)]
        yield merge(examples) if examples else group[0]


def by_author(rows: Iterable[Row], notes: Counter[str]) -> Iterator[Row]:
    """Join the rows that different authors signed for one text."""
    return merged(
        rows,
        lambda example: f"{example.id}\t{example.text}" if example.annotations else None,
        partial(pooled, notes),
    )
