"""The queue of posts and commands that came over HTTP."""

import threading
from collections import deque
from concurrent.futures import Future
from itertools import takewhile

from tingchao.core.entries import Command
from tingchao.core.post import Post, Reject
from tingchao.errors import TingchaoError
from tingchao.stream.parcels import Item, Parcel
from tingchao.stream.progress import Progress


class QueueFullError(TingchaoError):
    pass


class UnavailableError(TingchaoError):
    """It may or may not have been stored. Sending it again is safe."""


class Requests:
    def __init__(self, limit: int) -> None:
        self._limit, self._weight, self._lock = limit, 0.0, threading.Lock()
        self._items: deque[Item] = deque()
        self._commands: deque[tuple[Command, Future[None]]] = deque()
        self._unanswered: set[Future[Progress] | Future[None]] = set()
        self._refusal = ""

    def __len__(self) -> int:
        return len(self._items)

    def check_room(self) -> None:
        if self._refusal:
            raise UnavailableError(self._refusal)
        if self._weight >= self._limit:
            raise QueueFullError(f"{len(self):,} posts are waiting. Send these again in a moment.")

    def submit(self, records: list[Post | Reject], size: int, *, is_replay: bool = False) -> Future[Progress]:
        """The future is done once all of them are stored."""
        parcel = Parcel(len(records), size, is_replay=is_replay)
        in_order = sorted(records, key=lambda r: (r.created_at.timestamp(), r.id) if isinstance(r, Post) else (0, ""))
        with self._lock:
            self.check_room()
            self._items.extend(Item(record, parcel) for record in in_order)
            self._weight += len(records) * parcel.item_weight
            self._await(parcel.stored)
        if not records:
            parcel.stored.set_result(parcel.progress)
        return parcel.stored

    def order(self, command: Command) -> Future[None]:
        done: Future[None] = Future()
        with self._lock:
            if self._refusal:
                raise UnavailableError(self._refusal)
            self._commands.append((command, done))
            self._await(done)
        return done

    def take(self, limit: int) -> list[Item]:
        """A replayed file's posts are not mixed with live ones, since their alerts are not pushed."""
        with self._lock:
            alike = takewhile(lambda item: item.parcel.is_replay == self._items[0].parcel.is_replay, self._items)
            count = sum(1 for _ in zip(range(limit), alike, strict=False))
            taken = [self._items.popleft() for _ in range(count)]
            self._weight = self._weight - sum(item.parcel.item_weight for item in taken) if self._items else 0
        for item in taken:
            item.parcel.remaining -= 1
        return taken

    def take_command(self) -> tuple[Command, Future[None]] | None:
        return self._commands.popleft() if self._commands else None

    def close(self, reason: str) -> None:
        """Refuses what comes from now on."""
        with self._lock:
            self._refusal = reason

    def abandon(self, reason: str) -> None:
        self.close(reason)
        for future in list(self._unanswered):
            future.set_exception(UnavailableError(reason))

    def _await(self, future: Future[Progress] | Future[None]) -> None:
        future.set_running_or_notify_cancel()  # a client that hangs up cancels nothing
        self._unanswered.add(future)
        future.add_done_callback(self._unanswered.discard)
