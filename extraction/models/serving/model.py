"""A model as programs use it: texts in, records out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from extraction.chunks import chunks
from extraction.models.decoding.extractor import Extractor
from extraction.models.inference.prediction import Prediction
from extraction.spans import Example, Span

CHUNK_CHARACTERS = 40_000


def _entity(span: Span) -> dict[str, Any]:
    row: dict[str, Any] = {"start": span.start, "end": span.end, "label": span.label}
    if span.attributes:
        row |= {"attributes": dict(span.attributes), "attribute_confidence": dict(span.attribute_confidence)}
    return row | {"confidence": span.confidence}


def _record(example: Example, found: Prediction) -> dict[str, Any]:
    """As `records.dump_record` writes it, which an exported model cannot import; a test holds the two equal."""
    row: dict[str, Any] = {} if example.id is None else {"id": example.id}
    row |= {"text": example.text, "meta": example.meta, "entities": list(map(_entity, found.entities))}
    row["relations"] = [
        {"head": link.head, "tail": link.tail, "label": link.label, "confidence": link.confidence}
        for link in found.relations
    ]
    if found.categories:
        row["categories"] = [category.label for category in found.categories]
        row["category_confidence"] = {category.label: category.confidence for category in found.categories}
    return row


def _example(item: str | Mapping[str, Any]) -> Example:
    if isinstance(item, str):
        return Example(item)
    if not isinstance(item, Mapping) or not isinstance(item.get("text"), str):
        raise TypeError(
            f'Each text must be a string, or a record with a string under "text", not {item!r:.60}.'
        )
    return Example(item["text"], id=item.get("id"), meta=dict(item.get("meta") or {}))


class Model:
    """A trained model. `extraction.load` opens one, as does `load` in an exported folder's predict.py."""

    def __init__(self, extractor: Extractor) -> None:
        self._extractor = extractor

    def predict(self, texts: str | Iterable[str | Mapping[str, Any]]) -> list[dict[str, Any]]:
        """Give a record for each text, in order. A text is a string, or a record with `text`, `id` and `meta`."""
        return list(self.stream([texts] if isinstance(texts, str | Mapping) else texts))

    def stream(self, texts: Iterable[str | Mapping[str, Any]]) -> Iterator[dict[str, Any]]:
        """Yield those records as they are ready, for more texts than memory holds."""
        names = self._extractor.card.served_names
        for chunk in chunks(map(_example, texts), CHUNK_CHARACTERS, lambda example: len(example.text) + 1):
            for example, found in zip(chunk, self._extractor.predict(chunk), strict=True):
                yield _record(example, found.renamed(names) if names else found)
