"""Working through a stream a piece at a time, so that memory stays flat."""

from collections.abc import Callable, Iterable, Iterator


def chunks[T](items: Iterable[T], limit: int, size: Callable[[T], int] = lambda item: 1) -> Iterator[list[T]]:
    """Yield lists that close once the sizes of their items reach `limit`."""
    chunk, total = [], 0
    for item in items:
        chunk.append(item)
        total += size(item)
        if total >= limit:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
