"""Runs refits in a process of their own, since UMAP holds the interpreter for seconds."""

import logging
import os
import time
from collections.abc import Callable

from tingchao.core.helpers import Channel, Helper
from tingchao.models.clustering import load_clustering
from tingchao.tracking.method import Proposal

logger = logging.getLogger(__name__)

_RESTART_SECONDS = 30


class Refitter:
    """One refit at a time. Nothing here waits for it."""

    def __init__(self) -> None:
        self._start()

    @property
    def is_idle(self) -> bool:
        return self._is_idle

    def submit(self, job: Callable[[], Proposal], owner: object) -> None:
        self._is_idle, self._owner = False, owner
        try:
            self._helper.send(job)
        except OSError:
            self._helper.process.kill()

    def collect(self, owner: object) -> tuple[Proposal, float] | None:
        """A finished refit and its seconds. One that was planned by another `owner`, before a recovery, is dropped."""
        try:
            if not self._helper.has_message:
                return None
            result: tuple[Proposal, float] | None = self._helper.receive()
        except (EOFError, OSError):
            self._is_idle = False
            if time.monotonic() - self._started_at > _RESTART_SECONDS:
                logger.warning("The refit process died, and is started again.")
                self.close()
                self._start()
            return None
        self._is_idle = True
        return result if owner is self._owner else None

    def discard(self) -> None:
        """Drops the result of the refit that is under way."""
        self._owner = None

    def close(self) -> None:
        self._helper.close()

    def _start(self) -> None:
        self._helper, self._owner = Helper(_work), None
        self._is_idle, self._started_at = False, time.monotonic()


def _work(channel: Channel) -> None:
    os.nice(10)
    load_clustering()
    channel.send(None)
    while True:
        job, started = channel.receive(), time.monotonic()
        channel.send((job(), time.monotonic() - started))
