"""Merges partitions by event time.

A consumer that is behind gets each partition in runs of a megabyte, hours apart in event time. Here the earliest post
goes first, and a lane that is known to have more in the broker is waited for. A lane that is caught up is never waited
for, so a live stream is not held back, and a partition whose producer lags gives late posts.
"""

import heapq
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from itertools import islice

from tingchao.core.post import Post
from tingchao.stream.parcels import Bookmark, Item, Parcel

PATIENCE_SECONDS = 5.0  # for a lane whose broker or encoder has gone
_LOOK_AHEAD = 4  # so that one post dated in the future does not hold its lane back


@dataclass
class _Awaited:
    partition: int  # that carries the lane
    deadline: float | None = None


class Merger:
    """Not thread-safe. A lane is a partition of the posts topic, whether it is read directly or through encoders."""

    def __init__(self, partition_limit: int) -> None:
        self._limit = partition_limit
        self._lanes: defaultdict[Hashable, deque[Item]] = defaultdict(deque)
        self._awaited: dict[Hashable, _Awaited] = {}
        self._parcels: defaultdict[int, deque[Parcel]] = defaultdict(deque)
        self._weights: Counter[int] = Counter()

    def __len__(self) -> int:
        return sum(map(len, self._lanes.values()))

    @property
    def full_partitions(self) -> set[int]:
        return {partition for partition, weight in self._weights.items() if weight >= self._limit}

    @property
    def lanes_behind(self) -> set[Hashable]:
        return {lane for lane, items in self._lanes.items() if items} | self._awaited.keys()

    def add(self, parcel: Parcel, items: Iterable[tuple[Hashable, Item]]) -> None:
        self._parcels[parcel.partition].append(parcel)
        for lane, item in items:
            self._lanes[lane].append(item)
            self._weights[parcel.partition] += int(parcel.item_weight)

    def expect(self, partition: int, has_more: Mapping[Hashable, bool]) -> None:
        for lane, is_behind in has_more.items():
            self._awaited.pop(lane, None)
            if is_behind:
                self._awaited[lane] = _Awaited(partition)

    def take(self, limit: int, now: float) -> list[Item]:
        paused = self.full_partitions
        if any(self._is_awaited(lane, paused, now) for lane in list(self._awaited)):
            return []
        heads = [(self._earliest(lane), number, lane) for number, lane in enumerate(self._lanes) if self._lanes[lane]]
        heapq.heapify(heads)
        taken: list[Item] = []
        while heads and len(taken) < limit:
            _, number, lane = heapq.heappop(heads)
            taken.append(item := self._lanes[lane].popleft())
            self._weights[item.parcel.partition] -= int(item.parcel.item_weight)
            item.parcel.remaining -= 1
            if self._lanes[lane]:
                heapq.heappush(heads, (self._earliest(lane), number, lane))
            elif self._is_awaited(lane, paused, now):
                break
        return taken

    def finished(self) -> list[Bookmark]:
        """Of the messages that have been taken whole since the last call, with all before them in their partition."""
        bookmarks = []
        for parcels in self._parcels.values():
            while parcels and not parcels[0].remaining:
                bookmarks += parcels.popleft().bookmarks
        return bookmarks

    def _is_awaited(self, lane: Hashable, paused: set[int], now: float) -> bool:
        awaited = self._awaited.get(lane)
        if awaited is None or self._lanes[lane] or awaited.partition in paused:
            return False
        awaited.deadline = awaited.deadline or now + PATIENCE_SECONDS
        if now >= awaited.deadline:
            del self._awaited[lane]
        return now < awaited.deadline

    def _earliest(self, lane: Hashable) -> float:
        records = (item.record for item in islice(self._lanes[lane], _LOOK_AHEAD))
        return min(record.created_at.timestamp() if isinstance(record, Post) else 0 for record in records)
