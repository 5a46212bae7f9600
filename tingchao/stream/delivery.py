"""Hands recorded posts to a live tracker, some at a time."""

from collections.abc import Callable, Iterable, Iterator

from tingchao.core.post import Post, Reject
from tingchao.stream.progress import Progress

_CHUNK_RECORDS = 2000
_CHUNK_CHARACTERS = 2_000_000


def deliver(
    records: Iterable[Post | Reject],
    send: Callable[[list[Post | Reject]], Progress],
    report: Callable[[Progress], None],
) -> Progress:
    """`send` returns once the records are stored."""
    total = Progress()
    for chunk in _chunks(records):
        done = send(chunk)
        total = Progress(total.new + done.new, total.known + done.known, total.clashing + done.clashing)
        report(total)
    return total


def _chunks(records: Iterable[Post | Reject]) -> Iterator[list[Post | Reject]]:
    chunk: list[Post | Reject] = []
    characters = 0
    for record in records:
        chunk.append(record)
        characters += len(record.text + record.raw_text if isinstance(record, Post) else record.raw)
        if len(chunk) >= _CHUNK_RECORDS or characters >= _CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
