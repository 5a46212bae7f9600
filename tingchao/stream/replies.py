"""The answers that callers in other threads are waiting for from the live runner."""

import threading
from concurrent.futures import Future
from typing import Generic, TypeVar

from tingchao.errors import TingchaoError

T = TypeVar("T")


class UnavailableError(TingchaoError):
    """It may or may not have been stored. Sending it again is safe."""


class Replies(Generic[T]):
    """Sees to it that every caller gets an answer, also when the tracker stops."""

    def __init__(self) -> None:
        self._unanswered: set[Future[T]] = set()
        self._refusal, self._lock = "", threading.Lock()

    def check_open(self) -> None:
        if self._refusal:
            raise UnavailableError(self._refusal)

    def new(self) -> Future[T]:
        reply: Future[T] = Future()
        reply.set_running_or_notify_cancel()  # a client that hangs up cancels nothing
        reply.add_done_callback(self._unanswered.discard)
        with self._lock:
            self.check_open()
            self._unanswered.add(reply)
        return reply

    def stop(self) -> None:
        """Refuses new callers."""
        self._refusal = self._refusal or "The tracker is stopping."

    def close(self) -> None:
        """Refuses new callers, and those that still wait."""
        with self._lock:
            self._refusal = "The tracker stopped before all of it was stored. Send it again."
        for reply in list(self._unanswered):
            reply.set_exception(UnavailableError(self._refusal))
