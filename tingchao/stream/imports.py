"""Files that were dropped on the dashboard: kept while an analyst checks their columns, and then loaded."""

import logging
import secrets
import threading
import time
from collections.abc import Iterable, Iterator
from contextlib import closing, nullcontext
from itertools import chain
from typing import IO, Literal

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError, TingchaoError
from tingchao.ingest.files import read_files
from tingchao.ingest.opening import Input
from tingchao.ingest.records import Hints
from tingchao.ingest.sample import Sample, sample_of
from tingchao.ingest.spool import Spool
from tingchao.stream.delivery import deliver
from tingchao.stream.live.service import LiveTracker
from tingchao.stream.progress import Progress
from tingchao.stream.sources.http import HttpSource, QueueFullError

logger = logging.getLogger(__name__)

KEPT_SECONDS = 3600
MOST_WAITING = 10
_MOST_NOTES = 20

Stage = Literal["waiting", "reading", "tracking", "done"]


class Import:
    """Its file has no name on disk, so no kill leaves it behind. After a failure it waits again."""

    def __init__(self, name: str, file: IO[bytes], tracker: LiveTracker) -> None:
        self.id, self.name, self.failure = secrets.token_hex(12), name, ""
        self.stage: Stage = "waiting"
        self.records, self.rejects, self.progress, self.notes = 0, 0, Progress(), list[str]()
        self._file, self._tracker = file, tracker
        self._reading, self._starting = threading.Lock(), threading.Lock()

    @property
    def is_loading(self) -> bool:
        return self.stage in ("reading", "tracking")

    def sample(self, hints: Hints) -> Sample:
        with self._reading:
            return Sample(self.name) if self._file.closed else sample_of(self._input(), hints)

    def start(self, hints: Hints) -> None:
        """A second press of the button does nothing."""
        with self._starting:
            if self.stage == "waiting":
                self.stage, self.failure, self.records, self.notes = "reading", "", 0, []
                threading.Thread(target=self._load, args=(hints,), name="import", daemon=True).start()

    def close(self) -> None:
        with self._reading:
            self._file.close()

    def _input(self) -> Input:
        self._file.seek(0)
        return Input(self.name, lambda: nullcontext(self._file))

    def _load(self, hints: Hints) -> None:
        try:
            with self._reading:
                spool = Spool(self._counted(read_files([self._input()], hints, self._note)))
            with closing(spool):
                self.stage, self.rejects, self.progress = "tracking", spool.reject_count, Progress()
                deliver(chain(spool.in_time_order(), spool.rejects()), self._send, self._report)
        except TingchaoError as error:
            self.stage, self.failure = "waiting", str(error)
        except Exception:
            logger.exception("A file could not be loaded.")
            self.stage, self.failure = "waiting", "A fault in Tingchao. The server's log has the details."
        else:
            self.close()
            self.stage = "done"

    def _counted(self, records: Iterable[Post | Reject]) -> Iterator[Post | Reject]:
        for self.records, record in enumerate(records, 1):
            yield record

    def _note(self, message: str) -> None:
        """The columns were shown before."""
        if message.startswith("Passed over") or " gave no post" in message or "U+FFFD" in message:
            self.notes = [*self.notes, message][:_MOST_NOTES]

    def _report(self, progress: Progress) -> None:
        self.progress = progress

    def _send(self, chunk: list[Post | Reject]) -> Progress:
        while True:
            try:
                if not self._tracker.is_starting:
                    return self._tracker.runner.source(HttpSource).submit(chunk, 0, is_replay=True).result()
            except QueueFullError:
                pass
            time.sleep(0.2)


class Imports:
    def __init__(self, tracker: LiveTracker) -> None:
        self._tracker, self._kept = tracker, dict[str, Import]()

    def __iter__(self) -> Iterator[Import]:
        """The latest first."""
        return reversed(list(self._kept.values()))

    def get(self, key: str) -> Import | None:
        return self._kept.get(key)

    def check_room(self) -> None:
        if sum(each.stage != "done" for each in self) >= MOST_WAITING:
            raise InputError(f"{MOST_WAITING} files are waiting, which is the limit. Load or discard one first.")

    def add(self, name: str, file: IO[bytes]) -> Import:
        added = Import(name, file, self._tracker)
        self._kept[added.id] = added
        self._expire_later(added.id)
        return added

    def discard(self, key: str) -> None:
        """One that is loading stays."""
        if (found := self._kept.get(key)) and not found.is_loading:
            self._kept.pop(key, found).close()

    def _expire_later(self, key: str) -> None:
        def expire() -> None:
            self.discard(key)
            if key in self._kept:
                self._expire_later(key)

        timer = threading.Timer(KEPT_SECONDS, expire)
        timer.daemon = True
        timer.start()
