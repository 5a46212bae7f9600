"""Gives what is new in a folder round by round, each round in the order of time."""

import threading
import time
from collections import deque
from contextlib import closing
from itertools import chain, islice
from pathlib import Path

import msgspec

from tingchao.core.post import Post, Reject
from tingchao.ingest.appended import Bookmark, Stamp
from tingchao.ingest.records import Hints
from tingchao.ingest.spool import Spool
from tingchao.stream.sources.base import Json, Poll, Record, Source
from tingchao.stream.sources.folder.follower import Follower, Problem, Step, key_of

_LOOK_SECONDS = 0.5
_BUFFERED_RECORDS = 3000
_PROGRESS = ""  # its key among the paths


class _Progress(msgspec.Struct, frozen=True, array_like=True):
    round: int = 0
    records: int = 0
    given: int = 0


class FolderSource(Source):
    """Its position has each file's last Step, and how far the last round has come.

    A round that was cut short is read again to the same ends, which gives the same records, and those that were stored
    are passed over. The folder is looked at and not watched, since shares and WSL's drives send no events.
    """

    name = "folder"
    has_many_positions = True

    def __init__(self, folder: Path, hints: Hints) -> None:
        self._follower = Follower(folder, hints, {})
        self._buffer: deque[tuple[Record | None, dict[str, object]]] = deque()  # each with the position after it
        self._stopping, self._failure = threading.Event(), list[Exception]()
        self._progress, self._trouble = _Progress(), ""

    def start(self, position: Json) -> None:
        stored = dict(position or {})
        self._progress = msgspec.convert(stored.pop(_PROGRESS, []), _Progress)
        steps = msgspec.convert(stored, dict[str, Step])
        is_cut_short = self._progress.given < self._progress.records
        unfinished = {key: step for key, step in steps.items() if is_cut_short and step.round == self._progress.round}
        self._follower.bookmarks |= {key: step.start if key in unfinished else step.end for key, step in steps.items()}
        threading.Thread(target=self._follow, args=(unfinished,), name="follow", daemon=True).start()

    def poll(self, limit: int) -> Poll:
        if self._failure:
            raise self._failure[0]
        records, position = list[Record](), dict[str, object]()
        while self._buffer and len(records) < limit:
            record, moved = self._buffer.popleft()
            records += [record] if record else []
            position |= moved
        return Poll(records, msgspec.to_builtins(position) or None)

    def stop(self) -> None:
        self._stopping.set()

    @property
    def buffered(self) -> int:
        return len(self._buffer)

    @property
    def unread(self) -> int:
        return self._progress.records - self._progress.given

    @property
    def trouble(self) -> str:
        return self._trouble

    @property
    def files(self) -> int:
        return len(self._follower.bookmarks)

    @property
    def problems(self) -> list[Problem]:
        return list(self._follower.problems.values())

    def _follow(self, unfinished: dict[str, Step]) -> None:
        try:
            if unfinished:
                self._give(
                    {Path(key): (step.start, step.end.stamp) for key, step in unfinished.items()}, [], unfinished
                )
            pause = 0.0
            while not self._stopping.wait(pause):
                began = time.monotonic()
                try:
                    (due, gone), self._trouble = self._follower.look(), ""
                except OSError as error:
                    due, self._trouble = {}, f"cannot read the followed folder: {error.filename}, {error.strerror}"
                pause = max(_LOOK_SECONDS, 10 * (time.monotonic() - began))
                if due:
                    self._give(due, gone, {})
        except Exception as error:
            self._failure.append(error)

    def _give(self, due: dict[Path, tuple[Bookmark, Stamp]], gone: list[str], unfinished: dict[str, Step]) -> None:
        earlier, bookmarks, steps = self._progress, self._follower.bookmarks, dict[str, Step]()
        with closing(Spool()) as spool:
            for path, (start, stamp) in due.items():
                if self._stopping.is_set():
                    return
                if end := self._follower.read(path, start, stamp, spool):
                    steps[key_of(path)] = Step(start, end, earlier.round + 1)
            if not steps and not unfinished:
                return
            total = spool.post_count + spool.reject_count
            is_same = total == earlier.records and _ends(steps) == _ends(unfinished)
            self._progress = _Progress(earlier.round + 1, total, earlier.given if is_same else 0)
            # A file that cannot be read again must not pass for read, once its round is no longer the last.
            failed = {key: Step(step.start, step.start, 0) for key, step in unfinished.items()}
            self._buffer.append((None, {**dict.fromkeys(gone), **failed, **steps, _PROGRESS: self._progress}))
            for key in gone:
                del bookmarks[key]
            bookmarks |= {key: step.end for key, step in steps.items()}
            records = chain[Post | Reject](spool.rejects(), spool.in_time_order())
            for record in islice(records, self._progress.given, None):
                while len(self._buffer) >= _BUFFERED_RECORDS and not self._stopping.wait(0.02):
                    pass
                if self._stopping.is_set():
                    return
                self._progress = _Progress(self._progress.round, total, self._progress.given + 1)
                self._buffer.append((Record(record), {_PROGRESS: self._progress}))


def _ends(steps: dict[str, Step]) -> dict[str, Bookmark]:
    return {key: step.end for key, step in steps.items()}
