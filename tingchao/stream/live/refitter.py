"""Runs refits in a process of their own, since UMAP holds the interpreter for seconds."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from multiprocessing.connection import Connection

import numpy as np

from tingchao.models.clustering import MIN_POINTS, fit_hdbscan, layout, nearest_neighbours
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
            self._pipe.send(job)
        except OSError:
            self._process.kill()

    def collect(self, owner: object) -> tuple[Proposal, float] | None:
        """A finished refit and its seconds. One that was planned by another `owner`, before a recovery, is dropped."""
        try:
            if not self._pipe.poll():
                return None
            result: tuple[Proposal, float] | None = self._pipe.recv()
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
        self._process.kill()
        self._process.join()
        self._pipe.close()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork cannot share the embedded database
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_work, args=(theirs,), name="refit", daemon=True)
        self._process.start()
        theirs.close()
        self._is_idle, self._started_at = False, time.monotonic()
        self._owner = None


def _work(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    multiprocessing.set_start_method("fork", force=True)  # or numba's lock is a named one, which a kill would leak
    threading.Thread(target=_die_with_parent, daemon=True).start()
    points = np.random.default_rng(0).random((2 * MIN_POINTS, 1), np.float32)
    fit_hdbscan(layout(nearest_neighbours(abs(points - points.T))))  # loads and compiles UMAP before it is needed
    try:
        pipe.send(None)
        while True:
            job, started = pipe.recv(), time.monotonic()
            pipe.send((job(), time.monotonic() - started))
    except (EOFError, OSError):
        return


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)
