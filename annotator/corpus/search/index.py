"""An index for substrings that works on both databases, and for two Chinese characters.

Each run of documents has a Bloom filter of its strings of one to three characters. A search reads only the
runs whose filter does not rule it out, and whatever no run covers.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import BinaryField
from django.db.models.functions import Substr

from annotator.corpus.models import Import, SearchBlock
from annotator.projects.models import Project
from extraction.chunks import chunks

CHARACTERS = 10_000  # in a run
_WORDS = 2**12  # of 32 bits, in a filter
_MIX = 0x9E3779B97F4A7C15
_PAGE = 500


def _step(before: Any, code: Any) -> Any:
    """The hash of a string, from that of its start. It takes Python's numbers and NumPy's arrays alike."""
    mixed = ((before ^ code) * _MIX) & (2**64 - 1)
    return ((mixed ^ (mixed >> 32)) * _MIX) & (2**64 - 1)


def _place(hashed: Any) -> tuple[Any, Any]:
    """One word and three of its bits, so that a string costs one short read."""
    return hashed >> 52, 1 << (hashed >> 47 & 31) | 1 << (hashed >> 42 & 31) | 1 << (hashed >> 37 & 31)


def _filter_of(text: str) -> bytes:
    import numpy as np

    codes = np.frombuffer(text.upper().encode("utf-32-le"), np.uint32).astype(np.uint64)
    words, hashed = np.zeros(_WORDS, np.uint64), np.zeros_like(codes)
    for before in range(3):
        hashed = _step(hashed[: max(len(codes) - before, 0)], codes[before:])
        np.bitwise_or.at(words, *_place(hashed))
    return words.astype("<u4").tobytes()


def index_documents(origin: Import, ids: Sequence[int], texts: Sequence[str]) -> None:
    """Build the filters of new documents.

    A run with a gap in its ids gets no filter, since another's document may be in the gap.
    """
    runs = chunks(zip(ids, texts, strict=True), CHARACTERS, lambda document: len(document[1]) + 1)
    SearchBlock.objects.bulk_create(
        SearchBlock(
            origin=origin,
            first=run[0][0],
            last=run[-1][0],
            bits=_filter_of("\n".join(text for _pk, text in run)),
        )
        for run in runs
        if run[-1][0] - run[0][0] == len(run) - 1
    )


def _probes(wording: str) -> list[tuple[int, int]]:
    wording = wording.upper()
    last, places = max(len(wording) - 3, 0), []
    for start in sorted({0, last // 2, last}):
        hashed = 0
        for character in wording[start : start + 3]:
            hashed = _step(hashed, ord(character))
        places.append(_place(hashed))
    return places


def stretches(project: Project, wording: str, after: int) -> Iterator[tuple[int, int | None, bool]]:
    """List the ranges of ids that may hold the wording, in order: first, last, and whether it is a run."""
    probes = _probes(wording)
    words = [Substr("bits", 4 * word + 1, 4, output_field=BinaryField()) for word, _bits in probes]
    blocks = SearchBlock.objects.filter(origin__project=project).order_by("first")
    while page := list(blocks.filter(last__gt=after).values_list("first", "last", *words)[:_PAGE]):
        for first, last, *found in page:
            if first > after + 1:
                yield after + 1, first - 1, False
            if all(
                int.from_bytes(word, "little") & bits == bits
                for word, (_, bits) in zip(found, probes, strict=True)
            ):
                yield max(first, after + 1), last, True
            after = last
    yield after + 1, None, False
