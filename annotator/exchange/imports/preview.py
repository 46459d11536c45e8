"""What an import would do, from the start of its file."""

import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any

from annotator.exchange.imports.identity import identify
from annotator.exchange.imports.options import ImportOptions, prepared, source_of
from annotator.exchange.models import Upload
from annotator.projects.models import Project
from extraction.errors import Refused
from extraction.formats import BadLines, Row, Source
from extraction.formats.losses import describe
from extraction.formats.preparing import layout
from extraction.formats.preparing.masking import holds_private_number
from extraction.formats.preparing.passages import divide, passage_starts
from extraction.formats.preparing.relabelling import labels_in, relabel
from extraction.formats.unread import Doubts
from extraction.rules.prodigy import is_pattern_file, read_patterns
from extraction.spans import Example

ROWS = 5000
SECONDS = 3
SHOWN = 8


@dataclass
class Preview:
    seen: dict[str, Any] = field(default_factory=dict)  # the format, the encoding, a table's columns
    examples: list[Example] = field(default_factory=list)
    labels: Counter[str] = field(default_factory=Counter)  # as the file names them
    kinds: set[tuple[str, str]] = field(default_factory=set)  # each label's kind and name
    fields: dict[str, None] = field(default_factory=dict)  # of the metadata, where categories may stand
    documents: int = 0
    labelled: int = 0
    private: int = 0  # documents with an ID or phone number
    known: int = 0
    longest: int = 0
    complete: bool = False  # whether the counts are of the whole file
    bad: BadLines = field(default_factory=BadLines)
    notes: list[dict[str, Any]] = field(default_factory=list)
    doubts: Doubts = field(default_factory=Doubts)
    questions: list[Refused] = field(default_factory=list)  # the signs that the file was misread
    error: Refused | None = None  # why the file cannot be read with these options


def _look(project: Project, source: Source, options: ImportOptions, preview: Preview) -> None:
    deadline, stopped = time.monotonic() + SECONDS, False

    def rows() -> Iterator[Row]:
        nonlocal stopped
        found = prepared(project, source, replace(options, labels={}, use="suggestions"))
        for number, row in enumerate(islice(found, ROWS)):
            if stopped := number > 0 and time.monotonic() > deadline:
                return
            yield row

    for entry in preview.bad.sift(identify(project, rows(), options.split)):
        example = entry.example
        preview.documents += 1
        preview.labelled += example.labelled
        preview.private += holds_private_number(f"{example.text} {example.meta}")
        preview.doubts.see(example)
        preview.known += entry.known is not None
        preview.longest = max(preview.longest, len(example.text))
        for answer in example.annotations or [example.answer]:
            used = labels_in(answer)
            preview.labels.update(name for _kind, name in used)
            preview.kinds.update(used)
        if len(preview.examples) < SHOWN:
            preview.fields.update((name, None) for name in example.meta if name not in ("file", layout.KEY))
            example = relabel(example, options.labels, Counter())
            if options.use == "text":
                example.entities, example.relations, example.categories, example.annotations = (), (), (), ()
            starts = passage_starts(example, options.passages) if options.passages else [0]
            preview.examples += (divide(example, starts) or [])[: SHOWN - len(preview.examples)]
    preview.complete = (
        not stopped and preview.documents + preview.bad.count < ROWS and not source.seen.get("cut_short")
    )
    if not preview.bad.count:
        preview.bad.check(source.name)


def preview_of(project: Project, upload: Upload, options: ImportOptions) -> Preview:
    """Read the start of a file, and say what importing it would do."""
    source = source_of(upload, options)
    source.limit = ROWS
    preview = Preview(source.seen)
    try:
        if not options.format and is_pattern_file(source):
            source.seen |= {"format": "prodigy", "patterns": True}
            for (label, _folds), terms in read_patterns(source).items():
                preview.labels[label] += len(terms)
                preview.kinds.add(("entity", label))
                preview.examples += [Example(term) for term in terms[: SHOWN - len(preview.examples)]]
        else:
            _look(project, source, options, preview)
    except Refused as error:
        preview.error = error
    preview.notes = describe(source.notes)
    if options.use != "text":
        trusted = options.use == "annotations" and preview.complete
        preview.questions = preview.doubts.questions(source.notes, trusted=trusted)
    return preview
