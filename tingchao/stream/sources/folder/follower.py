"""Finds the files of a folder that have changed, and reads what is new in them."""

import logging
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from heapq import nlargest
from pathlib import Path

import msgspec

from tingchao.core.post import Post, Reject
from tingchao.errors import InputError
from tingchao.ingest.appended import Bookmark, Stamp, continues, read_appended
from tingchao.ingest.opening import files_in
from tingchao.ingest.records import Hints
from tingchao.ingest.spool import Spool
from tingchao.ingest.tables import NoPostsError
from tingchao.ingest.values import storable

logger = logging.getLogger(__name__)

# How long a file must lie before a last line without its end is taken as it is. A crawler may flush half a line, and
# then sleep until its next crawl.
QUIET_SECONDS, QUIET_SECONDS_OF_GROWN = 60, 3600
_SETTLING_SECONDS = 5  # at most, for a file that is read whole and is still being written
_RETRY_SECONDS = 30
_REST_FACTOR = 5  # reading files again and again takes at most a sixth of the time
_ROTATED_AMONG = 64  # the latest files, of which a new one may be the continuation


class Step(msgspec.Struct, frozen=True):
    """One reading of a file."""

    start: Bookmark
    end: Bookmark
    round: int


@dataclass(frozen=True)
class Problem:
    stamp: Stamp
    at: float
    message: str
    has_no_posts: bool  # as a list of accounts, which is passed over


class Follower:
    def __init__(self, folder: Path, hints: Hints, bookmarks: dict[str, Bookmark]) -> None:
        self.bookmarks = bookmarks  # by path
        self.problems: dict[str, Problem] = {}
        self._folder, self._hints = folder.resolve(), hints
        self._changing: dict[str, tuple[Stamp, float]] = {}  # as last seen, and since when it has waited
        self._rests_until: dict[str, float] = {}

    def look(self) -> tuple[dict[Path, tuple[Bookmark, Stamp]], list[str]]:
        """The files to read, each from where and how far, and the keys of those that are gone. Raises OSError."""
        due, present = {}, set()
        for path in files_in(self._folder):
            with suppress(FileNotFoundError):
                present.add(key := key_of(path))
                if self._is_due(key, stamp := self._stamp(path)):
                    start = self._start(path)
                    if start.lines or self.bookmarks.get(key, start).lines or self._has_settled(key, stamp):
                        due[path] = start, stamp
        self.problems = {key: problem for key, problem in self.problems.items() if key in present}
        return due, [key for key in self.bookmarks if key not in present]

    def read(self, path: Path, start: Bookmark, stamp: Stamp, spool: Spool) -> Bookmark | None:
        """All that is new goes into the spool. If the file cannot be read, nothing does, and there is no bookmark."""
        key, began, ends = key_of(path), time.monotonic(), list[Bookmark]()

        def records() -> Iterator[Post | Reject]:
            ends.append((yield from read_appended(path, start, stamp, self._hints)))

        try:
            spool.add(records())
        except Exception as error:  # even a fault of ours must not stall the other files
            self._note(key, stamp, error)
        if ends and key in self.problems:
            self.problems = {other: problem for other, problem in self.problems.items() if other != key}
        if not (ends and (ends[0].lines or ends[0].last_rows)):
            self._rests_until[key] = time.monotonic() + _REST_FACTOR * (time.monotonic() - began)
        return ends[0] if ends else None

    def _stamp(self, path: Path) -> Stamp:
        stats = [path.stat()]
        with suppress(FileNotFoundError):  # SQLite's latest rows may be only there
            stats += [log] if (log := Path(f"{path}-wal").stat()).st_size else []
        size, modified = sum(each.st_size for each in stats), max(each.st_mtime_ns for each in stats)
        known = self.bookmarks.get(key_of(path), Bookmark())
        quiet = QUIET_SECONDS_OF_GROWN if known.has_grown or 0 < known.stamp.size < size else QUIET_SECONDS
        return Stamp(size, modified, time.time() - modified / 1e9 >= quiet)

    def _is_due(self, key: str, stamp: Stamp) -> bool:
        known, problem, now = self.bookmarks.get(key, Bookmark()), self.problems.get(key), time.monotonic()
        is_read = (stamp.size, stamp.modified) == (known.stamp.size, known.stamp.modified)
        if is_read and not (known.is_held_back and stamp.is_finished and not known.stamp.is_finished):
            return False
        if problem and problem.stamp == stamp and (problem.has_no_posts or now - problem.at < _RETRY_SECONDS):
            return False
        return bool(stamp.size) and now >= self._rests_until.get(key, 0)

    def _has_settled(self, key: str, stamp: Stamp) -> bool:
        seen, since = self._changing.pop(key, (None, time.monotonic()))
        if stamp.is_finished or seen == stamp or time.monotonic() - since >= _SETTLING_SECONDS:
            return True
        self._changing[key] = stamp, since
        return False

    def _start(self, path: Path) -> Bookmark:
        """Its own bookmark, or that of the file which was renamed or copied to it. One that was rewritten has none."""
        own = self.bookmarks.get(key_of(path), Bookmark())
        if own.last_rows:
            return own
        with suppress(PermissionError):
            if own.lines and own.stamp.size == path.stat().st_size and own.stamp.modified != path.stat().st_mtime_ns:
                return Bookmark()
            latest = nlargest(_ROTATED_AMONG, self.bookmarks.values(), key=lambda other: other.stamp.modified)
            return next((bookmark for bookmark in (own, *latest) if continues(path, bookmark)), Bookmark())
        return own

    def _note(self, key: str, stamp: Stamp, error: Exception) -> None:
        is_known = isinstance(error, InputError)
        message = str(error) if is_known else f"Cannot read {key}: {type(error).__name__}"
        problem = Problem(stamp, time.monotonic(), message, isinstance(error, NoPostsError))
        if key not in self.problems or self.problems[key].message != message:
            logger.warning("%s It is tried again when it changes.", message, exc_info=not is_known)
        self.problems = self.problems | {key: problem}  # other threads read them


def key_of(path: Path) -> str:
    return storable(str(path))
