"""Merges partitions by event time.

A split is one partition of the posts topic, whether it is read directly or through encoders. A consumer that is behind
gets each in runs of a megabyte, hours apart in event time. Here the earliest post goes first, and a split that is known
to have more in the broker is waited for. A split that is caught up is never waited for, so a live stream is not held
back, and a partition whose producer lags gives late posts.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import islice

from tingchao.core.post import Post
from tingchao.stream.sources.base import Record, record_weight
from tingchao.stream.sources.kafka.bookmarks import Bookmark

Split = Hashable

PATIENCE_SECONDS = 5.0  # for a split whose broker or encoder has gone
_LOOK_AHEAD = 4  # so that one post dated in the future does not hold its split back


@dataclass
class DecodedMessage:
    partition: int
    size: int = 0  # in bytes
    records: list[tuple[Split, Record]] = field(default_factory=list)
    has_more: dict[Split, bool] = field(default_factory=dict)  # in the broker, behind this message
    bookmarks: list[Bookmark] = field(default_factory=list)  # those that its encoder sent, and then its own


@dataclass
class _Buffered:
    """A message whose records have not all been taken."""

    partition: int
    remaining: int
    record_weight: int
    bookmarks: list[Bookmark]


@dataclass
class _Awaited:
    partition: int  # that carries the split
    deadline: float | None = None


class Merger:
    """Not thread-safe."""

    def __init__(self, partition_limit: int) -> None:
        self._limit = partition_limit
        self._splits: defaultdict[Split, deque[tuple[Record, _Buffered]]] = defaultdict(deque)
        self._awaited: dict[Split, _Awaited] = {}
        self._messages: defaultdict[int, deque[_Buffered]] = defaultdict(deque)
        self._weights: Counter[int] = Counter()

    def __len__(self) -> int:
        return sum(map(len, self._splits.values()))

    @property
    def full_partitions(self) -> set[int]:
        return {partition for partition, weight in self._weights.items() if weight >= self._limit}

    @property
    def splits_behind(self) -> set[Split]:
        return {split for split, records in self._splits.items() if records} | self._awaited.keys()

    def add(self, decoded: DecodedMessage) -> None:
        count = len(decoded.records)
        message = _Buffered(decoded.partition, count, int(record_weight(decoded.size, count)), decoded.bookmarks)
        self._messages[message.partition].append(message)
        self._weights[message.partition] += count * message.record_weight
        for split, record in decoded.records:
            self._splits[split].append((record, message))
        self.expect(message.partition, decoded.has_more)

    def expect(self, partition: int, has_more: Mapping[Split, bool]) -> None:
        for split, is_behind in has_more.items():
            self._awaited.pop(split, None)
            if is_behind:
                self._awaited[split] = _Awaited(partition)

    def take(self, limit: int, now: float) -> list[tuple[Split, Record]]:
        paused = self.full_partitions
        if any(self._is_awaited(split, paused, now) for split in list(self._awaited)):
            return []
        heads = [(self._earliest(split), n, split) for n, split in enumerate(self._splits) if self._splits[split]]
        heapq.heapify(heads)
        taken: list[tuple[Split, Record]] = []
        while heads and len(taken) < limit:
            _, number, split = heapq.heappop(heads)
            record, message = self._splits[split].popleft()
            taken.append((split, record))
            self._weights[message.partition] -= message.record_weight
            message.remaining -= 1
            if self._splits[split]:
                heapq.heappush(heads, (self._earliest(split), number, split))
            elif self._is_awaited(split, paused, now):
                break
        return taken

    def finished(self) -> list[Bookmark]:
        """Of the messages that have been taken whole since the last call, with all before them in their partition."""
        bookmarks = []
        for messages in self._messages.values():
            while messages and not messages[0].remaining:
                bookmarks += messages.popleft().bookmarks
        return bookmarks

    def _is_awaited(self, split: Split, paused: set[int], now: float) -> bool:
        awaited = self._awaited.get(split)
        if awaited is None or self._splits[split] or awaited.partition in paused:
            return False
        awaited.deadline = awaited.deadline or now + PATIENCE_SECONDS
        if now >= awaited.deadline:
            del self._awaited[split]
        return now < awaited.deadline

    def _earliest(self, split: Split) -> float:
        records = (record.value for record, _ in islice(self._splits[split], _LOOK_AHEAD))
        return min(record.created_at.timestamp() if isinstance(record, Post) else 0 for record in records)
