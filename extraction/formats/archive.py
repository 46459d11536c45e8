"""A ZIP or a folder of files in any of the formats, brat's pairs and doccano's file for each member too."""

import re
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from difflib import SequenceMatcher
from functools import partial
from io import FileIO
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZipInfo

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, merged, pooled, signed
from extraction.formats.losses import detailed
from extraction.formats.peers import doccano
from extraction.formats.source import Source
from extraction.formats.standoff import brat, offsets
from extraction.formats.tagged import inline, token_lists
from extraction.formats.unread import incomplete
from extraction.formats.zips import is_zip, open_zip
from extraction.spans import Example

_ = gettext_noop
Openers = dict[str, Callable[[], IO[bytes]]]
# Found beside data, and not data: a tool's config, a licence, a snapshot's card.
_BESIDE = {
    "readme",
    "license",
    "licence",
    "source.md",
    "sha256sums",
    "card.json",
    "config.xml",
    "typesystem.xml",
    "dataset_info.json",
    "dataset_dict.json",
    "state.json",
    brat.NAMES_FILE,
}
_FEW = 30  # files, among which pairs of sentences and tags are sought
_SPLIT = re.compile(r"(?<![a-z])train(?![a-z])")  # such files are parts of a dataset, and no members
_ANSWER = re.compile(r"(.*/)?(annotation|curation)/[^/]+/[^/]+\.(tsv|xmi|zip)")
_JUNK = {"__macosx", "thumbs.db", "desktop.ini"}


def recognise(source: Source) -> bool:
    """Say whether the source is an archive or a folder."""
    return source.path.is_dir() or is_zip(source)


def _name_of(member: ZipInfo) -> str:
    """Windows writes names in its own code page, and does not say which."""
    if not member.flag_bits & 0x800:
        for encoding in ("utf-8", "gb18030"):
            with suppress(UnicodeError):
                return member.filename.encode("cp437").decode(encoding)
    return member.filename


@contextmanager
def _members(source: Source) -> Iterator[Openers]:
    if source.path.is_dir():
        paths = [path for path in sorted(source.path.rglob("*")) if path.is_file()]
        yield {path.relative_to(source.path).as_posix(): partial(FileIO, path) for path in paths}
    else:
        with open_zip(source) as archive:
            yield {_name_of(m): partial(archive.open, m) for m in archive.infolist() if not m.is_dir()}


def _data_files(source: Source, members: Openers) -> Iterator[str]:
    for name in members:
        path = PurePosixPath(name.lower())
        if any(part in _JUNK or (part.startswith((".", "~$")) and part != "..") for part in path.parts):
            continue
        paired = path.suffix == ".txt" and any(
            marks in members for marks in (f"{name[:-4]}.ann", f"{name}.ann", f"{name[:-4]}.a1")
        )
        paired = paired or (path.suffix == ".a2" and f"{name[:-3]}.a1" in members)
        if path.suffix == ".ann" or not (
            path.suffix == ".conf" or {path.name, path.stem} & _BESIDE or paired
        ):
            yield name
        elif not paired:
            source.notes[detailed(_("Files that hold no documents, passed over"), path.name)] += 1


class _Archive:
    def __init__(
        self, source: Source, members: Openers, folder: Path, choose: Callable[[Source], Format]
    ) -> None:
        self.source, self.members, self.folder, self.choose = source, members, folder, choose
        self.names = list(_data_files(source, members))
        # INCEpTION's export of a project has annotation/DOCUMENT/PERSON.tsv, and the final answers under curation/.
        answers = [name for name in self.names if _ANSWER.fullmatch(name) and "INITIAL_CAS" not in name]
        self.by_folder = bool(answers) and any(
            PurePosixPath(name).name.startswith("exportedproject") for name in members
        )
        self.names = answers if self.by_folder else self.names
        self.brat_names = {}
        if found := next((name for name in members if PurePosixPath(name).name == brat.NAMES_FILE), None):
            self.brat_names = brat.read_names(self._unpack(found))
        self.sentences = dict(self._tag_files()) if len(self.names) <= _FEW else {}
        self.texts = dict(self._side_files())
        paired = {*self.sentences.values(), *self.texts.values()}
        self.names = [name for name in self.names if name not in paired]

    def _side_files(self) -> Iterator[tuple[str, str]]:
        """Each file of offsets, with its text: a.txt with a.tsv, or CCKS's a.txtoriginal.txt with a.txt."""
        for name in self.names:
            stem, _dot, suffix = name.rpartition(".")
            for text in (f"{name}original.txt", f"{stem}.txt") if suffix not in ("ann", "a1") else ():
                with suppress(Refused):  # whatever is no text
                    if text != name and text in self.members and offsets.is_side_file(self._unpack(name)):
                        yield name, text
                        break

    def _tag_files(self) -> Iterator[tuple[str, str]]:
        """Each file of tags alone, with the file of its sentences."""
        for name in self.names:
            with suppress(Refused):  # whatever is no text
                if token_lists.is_tag_file(tags := self._unpack(name)):
                    others = [other for other in self.names if other != name]
                    for other in sorted(
                        others, key=lambda other: -SequenceMatcher(None, name, other).ratio()
                    ):
                        tokens = self._unpack(other, "text")
                        if not token_lists.is_tag_file(tokens) and token_lists.fits(tokens, tags):
                            yield name, other
                            break

    def _unpack(self, name: str, slot: str = "member") -> Source:
        """Under a name of our own, so that a member's name never reaches the file system."""
        with self.members[name]() as packed, (self.folder / slot).open("wb") as file:
            shutil.copyfileobj(packed, file)
        return self.source.inner(self.folder / slot, name)

    def _read(self, name: str) -> Iterator[Row]:
        member = self._unpack(name)
        if name in self.sentences:
            yield from token_lists.read_pair(self._unpack(self.sentences[name], "text"), member)
            return
        if name in self.texts:
            yield from offsets.read_pair(self._unpack(self.texts[name], "text"), member)
            return
        if member.suffix == ".a1" and f"{name[:-3]}.txt" in self.members:  # BioNLP keeps the rest in .a2
            more = [self._unpack(other, "more") for other in [f"{name[:-3]}.a2"] if other in self.members]
            yield from brat.read_pair(
                self._unpack(f"{name[:-3]}.txt", "text"), member, self.brat_names, *more
            )
            return
        texts = [text for text in (f"{name[:-4]}.txt", name[:-4]) if text in self.members]
        if member.suffix == ".ann" and texts and not inline.recognise(member):  # YEDDA uses that suffix too
            yield from brat.read_pair(self._unpack(texts[0], "text"), member, self.brat_names)
            return
        found = self.choose(member)
        if found.name == "zip" or not found.read:
            raise Refused("nested_archive", _("An archive inside an archive is not read. Unpack it first."))
        for row in found.read(member):
            self.source.seen |= member.seen
            if "plain" in member.seen and isinstance(row, Example):
                row.meta["file"] = name
            yield row

    def by_member(self) -> bool:
        """Whether this is doccano's export, with every text once for each member of the project."""
        if not all(name.endswith(".jsonl") and name != "all.jsonl" for name in self.names):
            return False
        samples = []
        with suppress(Refused):
            samples = [
                (doccano.recognise(m), m.head_records) for m in map(self._unpack, self.names) if m.head
            ]
        if not any(recognised for recognised, _records in samples):
            return False
        # With "only approved", each file has only the texts that its member approved, or none.
        texts = Counter(
            key
            for _is, records in samples
            for key in {repr([r.get(k) for k in ("id", "text", "data")]) for r in records}
        )
        exported = all("Comments" in record for _is, records in samples for record in records)
        splits = any(_SPLIT.search(PurePosixPath(name).stem) for name in self.names)
        return not splits and (exported or max(texts.values(), default=0) > 1)

    def rows(self, by_member: bool) -> Iterator[Row]:
        for number, name in enumerate(self.names):
            self.source.progress = number / len(self.names)
            try:
                for row in self._read(name):
                    row.file = name
                    # A member's file also lists the texts that they never opened.
                    if by_member and isinstance(row, Example) and (row.entities or row.categories):
                        signed(row, PurePosixPath(name).stem)
                    yield row
            except Refused as error:
                error.file = name
                yield error


def _curated(notes: Counter[str], group: list[Example]) -> Example:
    """Join the files of one document of an INCEpTION project. A curator's answer settles it."""
    final = next((row for row in group if PurePosixPath(row.file).parts[-3] == "curation"), None)
    example = pooled(notes, [signed(row, PurePosixPath(row.file).stem) for row in group])
    example.meta["file"] = PurePosixPath(example.file).parent.name
    return (
        replace(example.with_answer(final.answer), status="accepted") if final and final.labelled else example
    )


def _by_member(archive: _Archive) -> Iterator[Row]:
    """Join the members' rows of each text. One that a member with a bad line lacks may have lost their answer."""
    with_bad_lines: set[str] = set()

    def rows() -> Iterator[Row]:
        for row in archive.rows(True):
            if isinstance(row, Refused) and row.code != "empty_text":
                with_bad_lines.add(row.file)
            yield row

    def joined(group: list[Example]) -> Example:  # called once all rows are in
        example = pooled(archive.source.notes, group)
        whole = with_bad_lines <= {row.file for row in group}
        return example if whole or not example.labelled else incomplete(example, archive.source.notes)

    return merged(rows(), lambda example: f"{example.id}\t{example.text}", joined)


def read(choose: Callable[[Source], Format], source: Source) -> Iterator[Row]:
    """Read each file inside it."""
    with _members(source) as members, tempfile.TemporaryDirectory() as folder:
        archive = _Archive(source, members, Path(folder), choose)
        if archive.by_folder:
            yield from merged(
                archive.rows(False),
                lambda row: PurePosixPath(row.file).parent.name,
                partial(_curated, source.notes),
            )
        elif archive.by_member():
            yield from _by_member(archive)
        else:
            yield from archive.rows(False)
