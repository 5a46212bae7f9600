"""What `/metrics` shows."""

import time
from collections import deque

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

_WINDOW_SECONDS = 60
_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2, 5, 10, 30, 120)


class Metrics:
    def __init__(self) -> None:
        registry = self.registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str) -> Counter:
            return Counter(f"tingchao_{name}", meaning, registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(f"tingchao_{name}", meaning, registry=registry)

        def histogram(name: str, meaning: str) -> Histogram:
            return Histogram(f"tingchao_{name}", meaning, registry=registry, buckets=_SECONDS)

        self.posts = counter("posts", "New posts stored")
        self.duplicates = counter("duplicates", "Posts that were known already")
        self.rejects = counter("rejects", "Records that could not be read")
        self.refit_seconds = histogram("refit_seconds", "Time of a refit, which runs beside placement")
        self.batch_seconds = histogram("batch_seconds", "Time to track and commit a micro-batch")
        self.leader = gauge("leader", "1 while this process is the tracker, 0 on standby or without ClickHouse")
        self.clock = gauge("clock_seconds", "The stream's own time, since the epoch")
        self.queued = gauge("queued_posts", "Records in memory that wait to be tracked")
        self.lag_messages = gauge("lag_messages", "Messages in Kafka that wait to be read")
        self.lag_seconds = gauge("lag_seconds", "How long what waits would take, or has been piling up if that is less")
        gauge("posts_per_second", "Records handled, over the last minute").set_function(lambda: self.rate)
        gauge("unplaced_share", "Of the last minute's posts, those that joined no group").set_function(self._unplaced)
        self._batches: deque[tuple[float, int, int, int]] = deque(maxlen=1000)
        self._started_at = time.monotonic()

    @property
    def rate(self) -> float:
        seconds = min(time.monotonic() - self._started_at, _WINDOW_SECONDS)
        return sum(records for records, _, _ in self._recent()) / max(seconds, 1)

    def count_batch(self, new: int, unplaced: int, duplicates: int, rejects: int) -> None:
        self.posts.inc(new)
        self.duplicates.inc(duplicates)
        self.rejects.inc(rejects)
        self._batches.append((time.monotonic(), new + duplicates + rejects, new, unplaced))

    def _unplaced(self) -> float:
        recent = self._recent()
        return sum(unplaced for _, _, unplaced in recent) / max(sum(new for _, new, _ in recent), 1)

    def _recent(self) -> list[tuple[int, int, int]]:
        return [batch[1:] for batch in list(self._batches) if time.monotonic() - batch[0] < _WINDOW_SECONDS]
