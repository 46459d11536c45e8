"""WebAnno TSV 3, as INCEpTION exports it: a document a file, a token a line, and a column for each feature."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, attempt
from extraction.formats.source import Source
from extraction.formats.standoff.layers import Layers, is_grammar
from extraction.formats.text import within_limit
from extraction.records import MAX_TEXT
from extraction.spans import Example

_ = gettext_noop
_LAYER = re.compile(r"#T_(SP|RL|CH)=(.*)")
_TOKEN = re.compile(r"(\d+-\d+(?:\.\d+)?)\t(\d{1,9})-(\d{1,9})\t([^\t]*)\t?(.*)")
_NUMBERED = re.compile(r"(.*?)(?<!\\)\[(\d+)(?:_(\d+))?\]")
_ESCAPES = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


@dataclass(frozen=True)
class _Layer:
    kind: str  # SP for spans, RL for relations, CH for chains
    name: str
    features: Sequence[str]
    first: int  # its first column after the token's


def recognise(source: Source) -> bool:
    """Say whether the source is WebAnno TSV."""
    return any(line.lstrip('\ufeff"').startswith("#FORMAT=WebAnno TSV 3") for line in source.head[:1])


def _plain(value: str) -> str:
    return "" if value == "*" else re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), value)


def _parts(cell: str, between: str = r"\|") -> list[str]:
    """Cut a cell at the marks that are not escaped."""
    return [] if cell in ("_", "") else re.findall(rf"(?:\\.|[^\\{between}])+", cell)


def _numbered(value: str) -> tuple[str, str, str]:
    """Take apart `PER[3]`, or a relation's `1-2[3_0]`. A span of one token has no number, which is 0."""
    found = _NUMBERED.fullmatch(value)
    return (found[1], found[2], found[3] or "0") if found else (value, "0", "0")


def _key(layer: str, token: str, number: str) -> tuple[str, str]:
    return (layer, token) if number == "0" else (layer, f"[{number}]")


def _take_spans(found: Layers, layer: _Layer, cells: Sequence[str], token: re.Match[str]) -> None:
    stacks = [_parts(cell) for cell in cells]
    for depth in range(max(map(len, stacks), default=0)):
        values = ["".join(stack[depth : depth + 1]) for stack in stacks]
        # A slot has two columns: its roles, and their targets under the name of the targets' layer.
        slots = [n for n, name in enumerate(layer.features[:-1]) if name.startswith("ROLE_")]
        plain = [n for n in range(len(values)) if n not in slots and n - 1 not in slots]
        own = _numbered(values[plain[0]] if plain else values[0])[1]
        key = _key(layer.name, token[1], own)
        features = {layer.features[n]: _plain(_numbered(values[n])[0]) for n in plain}
        found.add_span(key, int(token[2]), int(token[3]), layer.name, features)
        for n in slots:
            for role, target in zip(_parts(values[n], ";"), _parts(values[n + 1], ";"), strict=False):
                at, number, _other = _numbered(target)
                if at != "*":
                    tail = _key(layer.features[n + 1], at, number)
                    found.add_link(key, tail, layer.name, {"label": _plain(_numbered(role)[0])})


def _take_relations(found: Layers, layer: _Layer, cells: Sequence[str], token: re.Match[str]) -> None:
    """A relation stands in its tail's row. Its last column names its head, and is named after their layer."""
    base, stacks = layer.features[-1].removeprefix("BT_"), [_parts(cell) for cell in cells]
    for depth, end in enumerate(stacks[-1]):
        at, head, tail = _numbered(end)
        values = (_plain(_numbered("".join(stack[depth : depth + 1]))[0]) for stack in stacks[:-1])
        features = dict(zip(layer.features, values, strict=False))
        found.add_link(_key(base, at, head), _key(base, token[1], tail), layer.name, features)


def _text(sentences: Sequence[tuple[int, str]]) -> str:
    """Put each sentence at its offset. What stood between them is not in the file."""
    pieces, length = [], 0
    for start, sentence in sentences:
        gap = min(max(start - length, 0), MAX_TEXT + 1)
        pieces += ["\n" * gap, sentence]
        if (length := length + gap + len(sentence.encode("utf-16-le")) // 2) > 2 * MAX_TEXT:
            break
    return within_limit("".join(pieces))


def _parse(source: Source, lines: Iterator[tuple[int, str]]) -> Example:
    layers: list[_Layer] = []
    tokens: list[tuple[int, re.Match[str]]] = []
    sentences, waiting, width = [], list[str](), 0
    for number, line in lines:
        if tokens and line.startswith("#FORMAT="):
            message = _("A second document starts here. Put each in its own file, and those in a ZIP.")
            raise Refused("bad_line", message).at(line=number)
        if declared := _LAYER.fullmatch(line.rstrip()):
            name, *features = declared[2].split("|")
            layers.append(_Layer(declared[1], name, features or [""], width))
            width += len(layers[-1].features)
        elif line.startswith("#Text="):
            waiting.append(_plain(line.removeprefix("#Text=").rstrip("\t") + " ")[:-1])
        elif token := _TOKEN.fullmatch(line):
            if waiting:
                sentences.append((int(token[2]), "\n".join(waiting)))
                waiting = []
            tokens.append((number, token))
        elif line.strip() and not line.lstrip('"').startswith("#"):
            message = _("This is not a line of WebAnno TSV: “%(found)s”.")
            raise Refused("bad_line", message, found=line[:80]).at(line=number)
    found = Layers(_text(sentences), source.notes)
    for number, token in tokens:
        try:
            found.check(int(token[2]), int(token[3]), _plain(token[4]) or token[4])
        except Refused as error:
            raise error.at(line=number) from None
        cells = token[5].split("\t") + ["_"] * width
        for layer in (layer for layer in layers if not is_grammar(layer.name)):
            own = cells[layer.first : layer.first + len(layer.features)]
            if layer.kind != "CH":
                (_take_spans if layer.kind == "SP" else _take_relations)(found, layer, own, token)
            elif _parts(own[0]):
                found.leave_out(layer.name)
    return found.example(source.name)


def read(source: Source) -> Iterator[Row]:
    """Read a file's one document."""
    yield attempt(None, partial(_parse, source), source.lines())


FORMAT = Format("webanno", "WebAnno TSV", recognise, read)
