"""Cutting a long document into passages that tile it, and putting them together again."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from extraction.formats.preparing import layout
from extraction.spans import Answer, Example, Relation, Span

_SENTENCE_END = re.compile(r"(?:[。！？；!?]+[”’」』）)\"']*|\.[”’)\"']*(?=\s+[^\sa-z])|\n)\s*")
_TABS = re.compile(r"\s+")


def _stretches(example: Example) -> Iterator[tuple[int, int]]:
    """What no cut may pass through: every author's entities and relations."""
    for answer in (example.answer, *example.annotations):
        yield from ((span.start, span.end) for span in answer.entities)
        for link in answer.relations:
            head, tail = answer.entities[link.head], answer.entities[link.tail]
            yield min(head.start, tail.start), max(head.end, tail.end)


def _free(whole: Iterable[tuple[int, int]], cuts: Sequence[int]) -> list[int]:
    stretches, reach, kept = sorted(whole, reverse=True), 0, []
    for cut in cuts:
        while stretches and stretches[-1][0] < cut:
            reach = max(reach, stretches.pop()[1])
        if reach <= cut:
            kept.append(cut)
    return kept


def passage_starts(example: Example, size: int) -> list[int]:
    """Choose where a text is cut. Passages of up to `size` characters; longer only where no sentence end is free."""
    text, starts = example.text, [0]
    if len(text) <= size:
        return starts
    lead = len(text) - len(text.lstrip())
    # A heading or a table's row stays in one passage if it fits. A row may start with an empty cell's tab.
    parts = [(p["start"], p["end"]) for p in layout.parts_of(example.meta) if p["end"] - p["start"] <= size]
    row_starts = {start + len(tabs[0]): start for start, _end in parts if (tabs := _TABS.match(text, start))}
    ends = (found.end() for found in _SENTENCE_END.finditer(text, lead) if found.end() < len(text))
    cuts = _free([*_stretches(example), *parts], [row_starts.get(end, end) for end in ends])
    while len(text) - starts[-1] > size and cuts and cuts[-1] > starts[-1]:
        furthest, nearest = bisect_right(cuts, starts[-1] + size) - 1, bisect_right(cuts, starts[-1])
        starts.append(cuts[max(furthest, nearest)])
    return starts


def _divided(answer: Answer, starts: Sequence[int]) -> list[Answer]:
    entities: list[list[Span]] = [[] for _ in starts]
    relations: list[list[Relation]] = [[] for _ in starts]
    places = []
    for span in answer.entities:
        part = bisect_right(starts, span.start) - 1
        places.append((part, len(entities[part])))
        entities[part].append(replace(span, start=span.start - starts[part], end=span.end - starts[part]))
    for link in answer.relations:
        relations[places[link.head][0]].append(
            replace(link, head=places[link.head][1], tail=places[link.tail][1])
        )
    return [
        replace(answer, entities=spans, relations=links)
        for spans, links in zip(entities, relations, strict=True)
    ]


def divide(example: Example, starts: Sequence[int]) -> list[Example] | None:
    """Cut an example into passages, each with its categories. None if a cut passes through an entity or a relation."""
    if len(_free(_stretches(example), starts)) < len(starts):
        return None
    divided = [_divided(answer, starts) for answer in (example.answer, *example.annotations)]
    return [
        replace(
            example,
            text=example.text[start:end],
            meta=layout.of_passage(example.meta, start, end),
            entities=final.entities,
            relations=final.relations,
            annotations=tuple(own),
        )
        for start, end, final, *own in zip(starts, [*starts[1:], len(example.text)], *divided, strict=True)
    ]


def _united(parts: Sequence[tuple[int, Answer]]) -> Answer:
    entities: list[Span] = []
    relations: list[Relation] = []
    for offset, answer in parts:
        relations += [
            replace(r, head=r.head + len(entities), tail=r.tail + len(entities)) for r in answer.relations
        ]
        entities += [
            replace(span, start=span.start + offset, end=span.end + offset) for span in answer.entities
        ]
    categories = dict.fromkeys(category for _offset, answer in parts for category in answer.categories)
    return Answer(entities, relations, parts[0][1].author, list(categories))


def unite(passages: Sequence[Example]) -> Example:
    """Put together the whole document. An author's own answer is kept where they answered for every passage."""
    offsets = [0]
    by_author: dict[str, list[tuple[int, Answer]]] = {}
    for passage in passages:
        for answer in passage.annotations:
            by_author.setdefault(answer.author, []).append((offsets[-1], answer))
        offsets.append(offsets[-1] + len(passage.text))
    final = _united([(offset, passage.answer) for offset, passage in zip(offsets, passages, strict=False)])
    reviews = {passage.review for passage in passages}
    return replace(
        passages[0].with_answer(final),
        text="".join(passage.text for passage in passages),
        meta=layout.of_whole(
            [(offset, passage.meta) for offset, passage in zip(offsets, passages, strict=False)]
        ),
        unknown_labels=frozenset().union(*(passage.unknown_labels for passage in passages)),
        annotations=tuple(_united(parts) for parts in by_author.values() if len(parts) == len(passages)),
        review=next(
            (weakest for weakest in ("machine", "none", "imported", "override") if weakest in reviews),
            passages[0].review,
        ),
        model=next((passage.model for passage in passages if passage.model), ""),
    )
