"""Writing a brat collection, with the config that it needs."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

import orjson

from extraction.errors import gettext_noop
from extraction.formats.base import surveyed
from extraction.formats.events import event_types, events_in, is_named_like_a_code
from extraction.formats.losses import holding
from extraction.formats.zips import zipped
from extraction.spans import Example

_ = gettext_noop
NAMES_FILE = "names.json"
_TYPE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_FILE_NAME = re.compile(r"\w[\w.#-]{0,59}")
_LINE = re.compile(r"[^\r\n\x0b\x0c\x1c-\x1e\x85\u2028\u2029]+")


class _Collection:
    def __init__(self, lost: Counter[str], is_code: Callable[[str], bool], event_types: set[str]) -> None:
        self.lost, self.is_code, self.event_types = lost, is_code, event_types
        self.roles: dict[str, set[str]] = defaultdict(set)  # by event type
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

    def _role(self, name: str) -> str:
        """A number at a role's end counts its arguments, so a name that has one gets another."""
        written = self._type(name)
        if written[-1].isdigit():
            self.names[written := f"{written}_"] = name
        return written

    def _lines(self, example: Example) -> Iterator[str]:
        count, events = 0, events_in(example, self.event_types)
        keys = [f"{'E' if number in events else 'T'}{number + 1}" for number in range(len(example.entities))]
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
                count += 1
                if self.is_code(name) and choice.split() == [choice]:
                    yield f"N{count}\tReference T{number} {self._type(name)}:{choice}\t{mention}\n"
                else:
                    self.attributes[self._type(name)].add(self._type(choice))
                    yield f"A{count}\t{self._type(name)} {keys[number - 1]} {self._type(choice)}\n"
        for head, links in events.items():
            label, seen, arguments = self._type(example.entities[head].label), Counter[str](), []
            for link in links:
                seen[role := self._role(link.label)] += 1
                arguments.append(f" {role}{seen[role] if seen[role] > 1 else ''}:{keys[link.tail]}")
            self.roles[label].update(seen)
            yield f"{keys[head]}\t{label}:T{head + 1}{''.join(arguments)}\n"
        roles = {link for links in events.values() for link in links}
        for number, link in enumerate((link for link in example.relations if link not in roles), 1):
            self.relations.add(label := self._type(link.label))
            yield f"R{number}\t{label} Arg1:{keys[link.head]} Arg2:{keys[link.tail]}\n"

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
        anything = "<ANY>" if self.roles else "<ENTITY>"
        lines = ["[entities]", *sorted(self.entities - self.roles.keys()), "[relations]"]
        lines += [f"<OVERLAP>\tArg1:{anything}, Arg2:{anything}, <OVL-TYPE>:<ANY>"]
        lines += [f"{label}\tArg1:{anything}, Arg2:{anything}" for label in sorted(self.relations)]
        lines.append("[events]")
        for label, roles in sorted(self.roles.items()):
            lines.append(f"{label}\t{', '.join(f'{role}*:<ANY>' for role in sorted(roles))}")
        lines.append("[attributes]")
        for name, values in sorted(self.attributes.items()):
            lines.append(f"{name}\tArg:{anything}, Value:{'|'.join(sorted(values))}")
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


def write(
    examples: Iterable[Example],
    lost: Counter[str],
    is_code: Callable[[str], bool] = is_named_like_a_code,
    *,
    as_events: bool = False,
) -> Iterator[bytes]:
    """Write brat's standoff files, with codes as normalisations."""
    with surveyed(holding(examples, lost, "id", "relations", "attributes")) as (survey, again):
        yield from zipped(
            _Collection(lost, is_code, event_types(survey) if as_events else set()).files(again)
        )
