"""The posts that requests bring: those of the API, and the files of a `run` that finds `serve` holding the data."""

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import islice, takewhile

from tingchao.core.post import Post, Reject
from tingchao.errors import TingchaoError
from tingchao.stream.progress import Progress
from tingchao.stream.replies import Replies
from tingchao.stream.sources.base import Json, Outcome, Poll, Record, Source, record_weight


class QueueFullError(TingchaoError):
    pass


@dataclass
class _Request:
    reply: Future[Progress]
    unstored: int
    record_weight: float
    is_replay: bool
    progress: Progress = field(default_factory=Progress)


class HttpSource(Source):
    """It has no position: a request is answered only once it is stored, and its client sends it again otherwise."""

    name = "http"
    is_awaited = True
    expects_posts = False  # every `serve` has it, also one that only shows what files have brought

    def __init__(self, limit: int) -> None:
        self._limit, self._weight, self._lock = limit, 0.0, threading.Lock()
        self._queue: deque[tuple[Record, _Request]] = deque()
        self._polled: list[_Request] = []  # for each record of the last poll
        self._replies = Replies[Progress]()

    def check_room(self) -> None:
        self._replies.check_open()
        if self._weight >= self._limit:
            raise QueueFullError(f"{self.buffered:,} posts are waiting. Send these again in a moment.")

    def submit(self, records: Sequence[Post | Reject], size: int, *, is_replay: bool = False) -> Future[Progress]:
        """`size` is the request's, in bytes. The future is done once all of the records are stored."""
        in_order = sorted(records, key=lambda r: (r.created_at.timestamp(), r.id) if isinstance(r, Post) else (0, ""))
        with self._lock:
            self.check_room()
            request = _Request(self._replies.new(), len(records), record_weight(size, len(records)), is_replay)
            self._queue.extend((Record(record), request) for record in in_order)
            self._weight += len(records) * request.record_weight
        if not records:
            request.reply.set_result(request.progress)
        return request.reply

    def start(self, position: Json) -> None:
        pass

    def poll(self, limit: int) -> Poll:
        """A replayed file's posts are not mixed with live ones, since their alerts are not pushed."""
        with self._lock:
            is_replay = bool(self._queue) and self._queue[0][1].is_replay
            taken = list(islice(takewhile(lambda queued: queued[1].is_replay == is_replay, self._queue), limit))
            self._polled = [self._queue.popleft()[1] for _ in taken]
            self._weight = self._weight - sum(request.record_weight for request in self._polled) if self._queue else 0
        return Poll([record for record, _ in taken], is_replay=is_replay)

    def acknowledge(self, outcomes: Sequence[Outcome]) -> None:
        for request, outcome in zip(self._polled, outcomes, strict=True):
            request.progress.new += outcome == "new"
            request.progress.known += outcome == "known"
            request.progress.clashing += outcome == "clashing"
            request.unstored -= 1
            if not request.unstored:
                request.reply.set_result(request.progress)

    def stop(self) -> None:
        self._replies.stop()

    def close(self) -> None:
        self._replies.close()

    @property
    def buffered(self) -> int:
        return len(self._queue)
