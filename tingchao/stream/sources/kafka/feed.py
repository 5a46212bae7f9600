"""A topic's records in event-time order, for the tracker and for the encoders alike."""

import threading
import time
from collections.abc import Callable, Hashable, Mapping

from tingchao.core.settings import Settings
from tingchao.stream.parcels import Bookmark, Item, Parcel, Position
from tingchao.stream.sources.kafka.bookmarks import condensed
from tingchao.stream.sources.kafka.consumer import KafkaSource, Message
from tingchao.stream.sources.kafka.merger import Merger
from tingchao.stream.sources.kafka.messages import Opened


class Feed:
    def __init__(
        self,
        settings: Settings,
        topic: str,
        group: Callable[[], str],
        open_message: Callable[[Message], Opened],
        *,
        partition_limit: int,
        positions: Mapping[int, Position] | None = None,
        lane_of: Callable[[int], Hashable] = lambda partition: partition,
    ) -> None:
        self._merger, self._lock = Merger(partition_limit), threading.Lock()
        self._open, self._lane_of = open_message, lane_of
        self.source = KafkaSource(settings, topic, group, self._deliver, self._expect, self._full_partitions, positions)

    def __len__(self) -> int:
        with self._lock:
            return len(self._merger)

    @property
    def lanes_behind(self) -> set[Hashable]:
        with self._lock:
            return self._merger.lanes_behind

    def take(self, limit: int) -> tuple[list[Item], list[Bookmark]]:
        """Records, and the bookmarks to pass to `source.commit` once they are stored."""
        with self._lock:
            return self._merger.take(limit, time.monotonic()), condensed(self._merger.finished())

    def _deliver(self, message: Message) -> None:
        opened = Opened(Parcel(0, 0, message.partition), []) if message.gap else self._open(message)
        opened.parcel.bookmarks.append(Bookmark(self.source.topic, message.partition, message.position, message.gap))
        with self._lock:
            self._merger.add(opened.parcel, opened.items)
            self._merger.expect(message.partition, opened.has_more)

    def _expect(self, partition: int) -> None:
        with self._lock:
            self._merger.expect(partition, {self._lane_of(partition): True})

    def _full_partitions(self) -> set[int]:
        with self._lock:
            return self._merger.full_partitions
