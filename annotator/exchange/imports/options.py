"""What a user decides about an import, and the file's rows once those decisions are applied."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, fields
from itertools import product
from typing import Any

from annotator.exchange.models import Upload
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Label, Project
from annotator.web.files import local_path
from extraction.errors import Refused
from extraction.formats import Hints, Row, Source, read
from extraction.formats.base import located
from extraction.formats.preparing.cleanup import clean
from extraction.formats.preparing.masking import Masker
from extraction.formats.preparing.relabelling import Spelling, relabel
from extraction.records import check_name, expect

USES = ("suggestions", "annotations", "text")
SPLITS = ("pool", "dev", "gold")
MIN_PASSAGE = 20


@dataclass(frozen=True)
class ImportOptions(Hints):
    use: str = "suggestions"
    split: str = "pool"
    format: str = ""
    encoding: str = ""
    # For a label of the file: the project's, or "" to ignore it.
    labels: Mapping[str, str] = field(default_factory=dict)
    skip_bad: bool = False
    trust_anyway: bool = False  # answers in advance whatever a trusted import would ask
    clean: bool = False
    mask: bool = False
    names: Sequence[str] = ()  # to mask
    passages: int = 0  # their size in characters; 0: documents stay whole

    def __post_init__(self) -> None:
        for name in filter(None, self.labels.values()):
            check_name(name, "labels")


OPTION_NAMES = [each.name for each in fields(ImportOptions)]


def read_label_names(value: Any) -> dict[str, str]:
    """Read from JSON the new names of a file's labels, where null ignores a label."""
    names = expect(value, dict, "labels").items()
    return {
        check_name(name, "labels"): "" if new is None else expect(new, str, "labels") for name, new in names
    }


def source_of(upload: Upload, options: ImportOptions) -> Source:
    """Open an upload with the user's reading options."""
    return Source(local_path(upload.file), upload.name, options.encoding, options)


def _heirs(labels: LabelSet) -> dict[tuple[str, str], str]:
    """By the kind and an old name of a renamed or merged label, its name today."""
    old = (
        (label.kind, name) for label in labels.by_id.values() for name in (label.name, *label.former_names)
    )
    return {label: heir for label in old if (heir := labels.current_name(*label)) != label[1]}


def prepared(project: Project, source: Source, options: ImportOptions) -> Iterator[Row]:
    """Read a file's rows, relabelled, cleaned and masked as the user chose."""
    labels = label_set(project)
    spelling = Spelling([*labels.ids, *product(Label.Kind.values, options.labels)], _heirs(labels))
    masker = Masker(options.names) if options.mask or options.names else None
    for row in read(source, options.format):
        if not isinstance(row, Refused):
            if options.use == "text":
                row.entities, row.relations, row.categories = (), (), ()
                row.annotations, row.labelled = (), False
            row = spelling.unify(row, source.notes)
            if options.labels and options.use != "text":
                row = relabel(row, options.labels, source.notes)
            try:
                row = clean(row, source.notes) if options.clean else row
            except Refused as error:
                yield located(error, row)
                continue
            if masker:
                row = masker.mask(row, source.notes)
        yield row
