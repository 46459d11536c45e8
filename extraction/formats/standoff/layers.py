"""INCEpTION's and WebAnno's layers as one answer, whichever file they came in."""

import re
from collections import Counter
from collections.abc import Mapping

from extraction.formats.base import Record, check_mention
from extraction.formats.losses import detailed
from extraction.formats.units import Units
from extraction.formats.unread import BETWEEN_WORDS, LAYERS, incomplete
from extraction.records import MAX_LABEL, parse_record
from extraction.spans import Example

# Built-in layers that hold grammar or bookkeeping, and no entities.
_GRAMMAR = re.compile(
    r"dkpro[./]core[./]api[./](segmentation|lexmorph|syntax|metadata|transform)|uima[./]t?cas"
)
_LABEL_FEATURES = ("value", "label", "type", "category", "tag", "labels", "类型", "类别", "标签")


def is_grammar(layer: str) -> bool:
    """Say whether a layer holds tokens, parts of speech or the like."""
    return _GRAMMAR.search(layer) is not None


def _short(layer: str) -> str:
    return layer.rpartition(".")[2]


def _label_and_rest(layer: str, features: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The label is the feature that is named like one, or a custom layer's only one, or else the layer's name."""
    names = [name for name in features if name != "identifier"]
    named = [name for name in names if name.lower() in _LABEL_FEATURES] or (names if len(names) == 1 else [])
    rest = {name: value for name, value in features.items() if name not in named[:1] and value.strip()}
    return (named and features[named[0]].strip()) or _short(layer), rest


class Layers:
    """Collects one document's spans, in UTF-16 units as Java counts, and the links between them."""

    def __init__(self, text: str, notes: Counter[str]) -> None:
        self.text, self.notes, self._units = text, notes, Units(text)
        self._entities: dict[object, Record] = {}
        self._links: list[tuple[object, object, str]] = []
        self._lost = False

    def check(self, start: int, end: int, token: str) -> None:
        """Refuse a token that is not at its offsets."""
        check_mention(self.text, self._units.from_utf16(start), self._units.from_utf16(end), token)

    def add_span(self, key: object, start: int, end: int, layer: str, features: Mapping[str, str]) -> None:
        """Add a span, or lengthen the one with this key."""
        start, end = self._units.from_utf16(start), self._units.from_utf16(end)
        if key in self._entities:
            self._entities[key]["end"] = end
        elif start == end:
            self.leave_out(layer)
            self._lost = True
        else:
            label, rest = _label_and_rest(layer, features)
            attributes = {name: value for name, value in rest.items() if len(value) <= MAX_LABEL}
            self.notes[detailed(LAYERS, _short(layer))] += len(rest) - len(attributes)
            self._entities[key] = {"start": start, "end": end, "label": label, "attributes": attributes}

    def add_link(self, head: object, tail: object, layer: str, features: Mapping[str, str]) -> None:
        """Add a relation between the spans with these keys."""
        self._links.append((head, tail, _label_and_rest(layer, features)[0]))

    def leave_out(self, layer: str) -> None:
        """Count something of a kind that is not read."""
        self.notes[detailed(LAYERS, _short(layer))] += 1

    def example(self, file_name: str) -> Example:
        """Give the document."""
        places = {key: number for number, key in enumerate(self._entities)}
        relations = [
            {"head": places[head], "tail": places[tail], "label": label}
            for head, tail, label in self._links
            if head in places and tail in places
        ]
        self.notes[BETWEEN_WORDS] += len(self._links) - len(relations)
        record = {"text": self.text, "entities": list(self._entities.values()), "relations": relations}
        example = parse_record(record | {"meta": {"file": file_name}})
        example = example.with_answer(example.answer.in_order())
        return incomplete(example, self.notes) if self._lost else example
