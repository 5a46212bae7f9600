"""How far each partition has been read, and what Kafka deleted before it was."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple


class Position(NamedTuple):
    """A message in its partition. The checksum tells it from one at the same offset of a topic that was made anew."""

    offset: int
    checksum: int


class Gap(NamedTuple):
    """A reader had to start at `end`, the oldest offset that the broker still holds."""

    first: int | None  # the offset that it wanted; None if its group had none, or had forgotten it
    end: int


class Bookmark(NamedTuple):
    """A partition has been read up to and including `position`."""

    topic: str
    partition: int
    position: Position
    gap: Gap | None = None


Positions = dict[str, dict[int, Position]]  # by topic and partition


def advance(positions: Positions, bookmarks: Iterable[Bookmark]) -> Counter[str]:
    """Moves `positions` on, and counts each topic's lost messages.

    Stored in one commit with the count, the positions keep a gap that is reported again from being counted again.

    >>> positions = {"posts": {0: Position(9, 0)}}
    >>> jump = Bookmark("posts", 0, Position(49, 0), Gap(10, 50))
    >>> advance(positions, [jump]), advance(positions, [jump])
    (Counter({'posts': 40}), Counter())
    """
    lost = Counter[str]()
    for topic, partition, position, gap in bookmarks:
        known = positions.setdefault(topic, {})
        if gap:
            lost[topic] += _unread(gap, known.get(partition))
        known[partition] = position
    return +lost


def condensed(bookmarks: list[Bookmark]) -> list[Bookmark]:
    """Only those that matter: each partition's last, and each gap with the one before it."""
    kept: dict[tuple[str, int], list[Bookmark]] = {}
    for bookmark in bookmarks:
        own = kept.setdefault((bookmark.topic, bookmark.partition), [])
        if own and not own[-1].gap and not bookmark.gap:
            own.pop()
        own.append(bookmark)
    return [bookmark for own in kept.values() for bookmark in own]


def _unread(gap: Gap, last_read: Position | None) -> int:
    """With neither the reader's word nor our own, the partition is new to us, and nothing of ours was lost."""
    firsts = [] if gap.first is None else [gap.first]
    if last_read and last_read.offset < gap.end:  # or it is of an earlier topic of that name
        firsts.append(last_read.offset + 1)
    return max(gap.end - max(firsts, default=gap.end), 0)
