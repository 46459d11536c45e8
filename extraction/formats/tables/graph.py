"""A graph as `nodes.csv` and `edges.csv`, with the headers that Neo4j's importer reads."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import closing
from itertools import count
from typing import Any

import orjson

from extraction.errors import gettext_noop
from extraction.formats.base import Format
from extraction.formats.entity_table import csv_lines
from extraction.formats.events import is_named_like_a_code, means_the_same
from extraction.formats.losses import holding
from extraction.formats.scratch import Spool
from extraction.formats.zips import zipped
from extraction.spans import Example, Span

_ = gettext_noop
_NODES = "id:ID,name,:LABEL,code,document,start:int,end:int,attributes"
_EDGES = (
    ":START_ID,:END_ID,:TYPE,document,head,head_start:int,head_end:int,tail,tail_start:int,tail_end:int,"
    "head_attributes,tail_attributes"
)


def _one_line(cell: Any) -> str:
    """By default the importer refuses a line break in a cell."""
    return " ".join(str(cell).split())


def _json(attributes: Mapping[str, str]) -> str:
    return orjson.dumps(attributes).decode() if attributes else ""


def _linked(example: Example) -> list[int]:
    """For each entity, the first of those that relations link to it as the same thing."""
    first = list(range(len(example.entities)))

    def root(number: int) -> int:
        while first[number] != number:
            first[number] = first[first[number]]
            number = first[number]
        return number

    for link in example.relations:
        if means_the_same(link.label):
            low, high = sorted((root(link.head), root(link.tail)))
            first[high] = low
    return [root(number) for number in range(len(first))]


class _Graph:
    def __init__(self, is_code: Callable[[str], bool], edges: Spool[bytes]) -> None:
        self.is_code, self.edges = is_code, edges
        self.coded: dict[tuple[str, str], str] = {}  # by attribute and code, the node
        self.numbers = count(1)

    def _code(self, span: Span) -> tuple[str, str] | None:
        return next((pair for pair in span.attributes.items() if self.is_code(pair[0])), None)

    def _document(self, example: Example, name: str) -> Iterator[list[Any]]:
        """Yield the nodes that are new, and keep the edges. The same wording alone makes no two mentions one."""
        spans, groups = example.entities, _linked(example)
        wordings = [_one_line(example.text[span.start : span.end]) for span in spans]
        codes = [self._code(span) for span in spans]
        shared = {group: code for group, code in reversed(list(zip(groups, codes, strict=True))) if code}
        own: dict[int, str] = {}
        nodes = []
        for span, wording, group, given in zip(spans, wordings, groups, codes, strict=True):
            code = given or shared.get(group)
            if not (node := self.coded.get(code) if code else own.get(group)):
                node = f"n{next(self.numbers)}"
                if code:
                    self.coded[code] = node
                else:
                    own[group] = node
                # What is said of one mention, such as 否定, is not true of the thing that a code names.
                about = ["", _json(span.attributes)] if code is None else [_one_line(code[1]), ""]
                label = _one_line(span.label).replace(";", "_")  # a ; would part two labels
                yield [node, wording, label, about[0], name, span.start, span.end, about[1]]
            nodes.append(node)
        self.edges.add(
            csv_lines(
                [
                    *(nodes[link.head], nodes[link.tail], _one_line(link.label), name),
                    *(
                        cell
                        for end in (link.head, link.tail)
                        for cell in (wordings[end], spans[end].start, spans[end].end)
                    ),
                    *(_json(spans[end].attributes) for end in (link.head, link.tail)),
                ]
                for link in example.relations
                if not (means_the_same(link.label) and nodes[link.head] == nodes[link.tail])
            )
        )

    def nodes(self, examples: Iterable[Example]) -> Iterator[bytes]:
        yield f"\ufeff{_NODES}\r\n".encode()
        for number, example in enumerate(examples, 1):
            yield csv_lines(self._document(example, _one_line(number if example.id is None else example.id)))

    def all_edges(self) -> Iterator[bytes]:
        yield f"\ufeff{_EDGES}\r\n".encode()
        yield from self.edges


def write(
    examples: Iterable[Example], lost: Counter[str], is_code: Callable[[str], bool] = is_named_like_a_code
) -> Iterator[bytes]:
    """Write the entities as nodes and the relations as edges."""
    with closing(Spool[bytes]()) as edges:
        graph = _Graph(is_code, edges)
        held = holding(examples, lost, "id", "relations", "attributes", "unlabelled")
        yield from zipped([("nodes.csv", graph.nodes(held)), ("edges.csv", graph.all_edges())])


FORMAT = Format(
    "graph", _("Graph: nodes and edges, for Neo4j"), write=write, extension="zip", takes_codes=True
)
