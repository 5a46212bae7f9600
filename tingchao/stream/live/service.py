"""The live tracker: waits on standby, leads while it holds the lease, and recovers after every failure of storage."""

import logging
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from tingchao.core.settings import Settings
from tingchao.errors import StorageError, TingchaoError
from tingchao.models.annotators import standard_annotators
from tingchao.models.emotion.judging import load_classifier
from tingchao.storage.database import Database
from tingchao.storage.lease import HeldError, Lease, take_lease
from tingchao.storage.read.queries import Reader
from tingchao.storage.write.writer import Writer
from tingchao.stream.durable import DurableTracker, rehearse
from tingchao.stream.live.metrics import Metrics
from tingchao.stream.live.refitter import Refitter
from tingchao.stream.live.runner import LiveRunner
from tingchao.stream.profile import Profile, open_encoder
from tingchao.stream.replies import UnavailableError
from tingchao.stream.sources.base import Source
from tingchao.text.words import Segmenter

logger = logging.getLogger(__name__)

DRAIN_SECONDS = 3.0  # beside the batch under way, and a checkpoint
_STARTING, _READY, _STOPPING, _WAITING = "starting", "ready", "stopping", "waiting for ClickHouse"
_RETRY_SECONDS = 1.0

OpenSources = Callable[[Profile], Sequence[Source]]


@dataclass(frozen=True)
class BackgroundTask:
    """Work that only the leader does, in a thread of its own so that it never holds up placement."""

    name: str
    seconds: float  # between rounds
    work: Callable[[], object]


class LiveTracker:
    def __init__(self, database: Database, settings: Settings, address: str, stopping: threading.Event) -> None:
        self.metrics, self.stopping = Metrics(), stopping
        self._state = _STARTING  # or why it takes no posts; "ready" while it does
        self._database, self._settings, self._address = database, settings, address
        self._runner: LiveRunner | None = None
        self._lease: Lease | None = None
        self._is_warm = False

    @property
    def runner(self) -> LiveRunner:
        """Raises UnavailableError unless this process is the tracker now."""
        if (runner := self._runner) is None:
            raise UnavailableError(f"Not tracking: {self._state}.")
        return runner

    @property
    def is_starting(self) -> bool:
        return self._state == _STARTING and not self.stopping.is_set()

    @property
    def waiting(self) -> int:
        return runner.waiting if (runner := self._runner) else 0

    @property
    def trouble(self) -> str:
        """Empty when it is ready."""
        runner, lease = self._runner, self._lease
        if self.stopping.is_set():
            return _STOPPING
        if runner is None and self._state != _READY:
            return self._state
        # A runner that hangs in a query learns only afterwards that its lease is lost.
        return _WAITING if runner is None or (lease and lease.is_lost) else runner.trouble

    def run(self, open_sources: OpenSources, tasks: Sequence[BackgroundTask] = ()) -> None:
        """Returns once `stopping` is set. Raises what trying again cannot mend, such as a wrong setting.

        The sources are made anew after every recovery, so that they go on from what is stored.
        """
        refitter = Refitter()
        for task in tasks:
            threading.Thread(target=self._repeat, args=(task,), name=task.name, daemon=True).start()
        try:
            while not self.stopping.is_set():
                try:
                    self._database.prepare(create=True)
                    with take_lease(self._database, self._address, after=self._lease) as self._lease:
                        self._lead(self._lease, open_sources, refitter)
                except HeldError:
                    self._become("on standby")
                    self._get_ready()
                except StorageError as error:
                    self._become(_WAITING, error)
                self.stopping.wait(_RETRY_SECONDS / 2)
        finally:
            refitter.close()

    def _lead(self, lease: Lease, open_sources: OpenSources, refitter: Refitter) -> None:
        self._state = _STARTING
        durable = DurableTracker(Writer(self._database, lease), self._settings)
        sources = open_sources(durable.profile)
        runner = self._runner = LiveRunner(durable, sources, self._settings, refitter, self.metrics)
        self.metrics.leader.set(1)
        self._become(_READY)
        try:
            while not self.stopping.is_set():
                if lease.is_lost:
                    raise StorageError("The lease could not be renewed.")
                runner.step()
            self._drain(runner)
        finally:
            self._runner = None
            self.metrics.leader.set(0)
            runner.close()
        runner.finish()

    def _get_ready(self) -> None:
        """Loads what a takeover would otherwise wait for, once the leader has stored which model it uses."""
        with suppress(TingchaoError):  # leading would say so
            if not self._is_warm and (state := Reader(self._database).stream_state()).get("encoder"):
                self._is_warm, model = True, {"encoder": state["encoder"], "dimensions": state["dimensions"] or None}
                profile, encoder = open_encoder(self._settings.model_copy(update=model), None)
                rehearse(profile, standard_annotators(encoder, load_classifier(self._settings)), Segmenter())

    def _drain(self, runner: LiveRunner) -> None:
        """What is not stored in time comes again after the next start."""
        self._become(_STOPPING)
        runner.stop()
        deadline = time.monotonic() + DRAIN_SECONDS
        while runner.waiting and time.monotonic() < deadline:
            runner.step(is_draining=True)

    def _become(self, state: str, cause: Exception | None = None) -> None:
        if state != self._state:
            logger.log(logging.WARNING if cause else logging.INFO, "The tracker is %s. %s", state, cause or "")
        self._state = state

    def _repeat(self, task: BackgroundTask) -> None:
        last_failure, pause = "", _RETRY_SECONDS
        while not self.stopping.wait(pause):
            pause = task.seconds if self._runner else _RETRY_SECONDS
            try:
                if self._runner:
                    task.work()
                last_failure = ""
            except Exception as error:  # no task may stop the tracker, or stop for good itself
                if str(error) != last_failure:
                    logger.warning("%s failed: %s", task.name, error, exc_info=not isinstance(error, TingchaoError))
                last_failure = str(error)
