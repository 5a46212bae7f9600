"""A topic's records in event-time order, for the tracker and for the encoders alike."""

import threading
import time
from collections.abc import Callable

from tingchao.core.settings import Settings
from tingchao.stream.sources.base import Record
from tingchao.stream.sources.kafka.bookmarks import Bookmark, condensed
from tingchao.stream.sources.kafka.consumer import Message, TopicConsumer
from tingchao.stream.sources.kafka.merger import DecodedMessage, Merger, Split


class TopicReader:
    def __init__(
        self,
        settings: Settings,
        topic: str,
        group: Callable[[], str],
        decode: Callable[[Message], DecodedMessage],
        partition_limit: int,
        split_of: Callable[[int], Split] = lambda partition: partition,
    ) -> None:
        """A partition is paused while it has `partition_limit` posts in the buffer."""
        self._merger, self._lock = Merger(partition_limit), threading.Lock()
        self._decode, self._split_of = decode, split_of
        self.consumer = TopicConsumer(settings, topic, group, self._deliver, self._expect, self._full_partitions)

    def __len__(self) -> int:
        with self._lock:
            return len(self._merger)

    @property
    def splits_behind(self) -> set[Split]:
        with self._lock:
            return self._merger.splits_behind

    def take(self, limit: int) -> tuple[list[tuple[Split, Record]], list[Bookmark]]:
        """Records, and the bookmarks to pass to `consumer.commit` once they are stored."""
        with self._lock:
            return self._merger.take(limit, time.monotonic()), condensed(self._merger.finished())

    def _deliver(self, message: Message) -> None:
        decoded = DecodedMessage(message.partition) if message.gap else self._decode(message)
        decoded.bookmarks.append(Bookmark(message.topic, message.partition, message.position, message.gap))
        with self._lock:
            self._merger.add(decoded)

    def _expect(self, partition: int) -> None:
        with self._lock:
            self._merger.expect(partition, {self._split_of(partition): True})

    def _full_partitions(self) -> set[int]:
        with self._lock:
            return self._merger.full_partitions
