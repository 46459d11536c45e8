"""Writing a brat collection, with the config that it needs."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import orjson

from extraction.errors import gettext_noop
from extraction.formats.losses import holding
from extraction.formats.zips import zipped
from extraction.spans import Example

_ = gettext_noop
NAMES_FILE = "names.json"
_TYPE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_FILE_NAME = re.compile(r"\w[\w.#-]{0,59}")
_LINE = re.compile(r"[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")


class _Collection:
    def __init__(self, lost: Counter[str]) -> None:
        self.lost = lost
        self.names: dict[str, str] = {}
        self.entities: set[str] = set()
        self.relations: set[str] = set()
        self.attributes: dict[str, set[str]] = defaultdict(set)
        self.stems: set[str] = set()

    def _type(self, name: str) -> str:
        """brat turns Chinese type names into underscores, so they get ASCII ones, and show by visual.conf."""
        if _TYPE.fullmatch(name):
            return name
        written = f"L{hashlib.sha256(name.encode()).hexdigest()[:8]}"
        self.names[written] = name
        return written

    def _lines(self, example: Example) -> Iterator[str]:
        count = 0
        for number, span in enumerate(example.entities, 1):
            # brat cuts an entity at each line break.
            pieces = [found.span() for found in _LINE.finditer(example.text, span.start, span.end)]
            pieces = pieces or [(span.start, span.end)]
            if (pieces[0][0], pieces[-1][1]) != (span.start, span.end):
                self.lost[_("Entities whose line breaks at an edge are left out")] += 1
            where = ";".join(f"{start} {end}" for start, end in pieces)
            mention = " ".join(_LINE.findall(example.text, span.start, span.end))
            self.entities.add(label := self._type(span.label))
            yield f"T{number}\t{label} {where}\t{mention}\n"
            for name, choice in span.attributes.items():
                self.attributes[self._type(name)].add(self._type(choice))
                yield f"A{(count := count + 1)}\t{self._type(name)} T{number} {self._type(choice)}\n"
        for number, link in enumerate(example.relations, 1):
            self.relations.add(label := self._type(link.label))
            yield f"R{number}\t{label} Arg1:T{link.head + 1} Arg2:T{link.tail + 1}\n"

    def _stem(self, example: Example) -> str:
        stem = "" if example.id is None else str(example.id)
        if not _FILE_NAME.fullmatch(stem) or stem.lower() in self.stems:
            self.lost[_("Ids replaced, as they cannot be file names")] += bool(stem)
            stem = f"document-{len(self.stems) + 1}"
            while stem in self.stems:
                stem += "_"
        self.stems.add(stem.lower())
        return stem

    def _config(self) -> str:
        lines = ["[entities]", *sorted(self.entities), "[relations]"]
        lines += ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"]
        lines += [f"{label}\tArg1:<ENTITY>, Arg2:<ENTITY>" for label in sorted(self.relations)]
        lines += ["[events]", "[attributes]"]
        lines += [
            f"{name}\tArg:<ENTITY>, Value:{'|'.join(sorted(of))}"
            for name, of in sorted(self.attributes.items())
        ]
        return "\n".join([*lines, ""])

    def files(self, examples: Iterable[Example]) -> Iterator[tuple[str, list[bytes]]]:
        for example in examples:
            stem = self._stem(example)
            yield f"{stem}.txt", [example.text.encode()]
            yield f"{stem}.ann", ["".join(self._lines(example)).encode()]
        shown = [f"{written} | {' '.join(name.split())}" for written, name in self.names.items()]
        yield "annotation.conf", [self._config().encode()]
        yield "visual.conf", ["\n".join(["[labels]", *shown, "[drawing]", ""]).encode()]
        yield NAMES_FILE, [orjson.dumps(self.names)]


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write brat's standoff files."""
    return zipped(_Collection(lost).files(holding(examples, lost, "id", "relations", "attributes")))
