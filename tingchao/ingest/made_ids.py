"""Ids for posts that come without one, and the other ids under which such a post may already be stored."""

import hashlib
import re
from collections import Counter, deque
from collections.abc import Iterator
from datetime import datetime, timedelta

from tingchao.core.post import Post
from tingchao.ingest.decoding import UNDECODED

# How far a time that was counted back from a crawl may be off, by the unit that the page showed.
_LEEWAYS = {"m": timedelta(minutes=10), "h": timedelta(hours=1), "d": timedelta(days=1)}
_ROUGH_ID = re.compile(r"(r[0-9a-f]{20})-([mhd])\d{1,9}(-\d{1,4})?")
_EXACT_ID = re.compile(r"t[0-9a-f]{20}")
_END_LENGTH = 6
_RECALLED_ROWS = 500


class IdMaker:
    """Makes the same ids on every reading. Equal rows without an author may be different people's, so are numbered."""

    def __init__(self) -> None:
        self._moment: datetime | None = None
        self._lookalikes: Counter[str] = Counter()
        self._recent: deque[tuple[str, datetime | None, datetime]] = deque(maxlen=_RECALLED_ROWS)

    def exact(self, created_at: datetime, author: str, text: str) -> str:
        if created_at != self._moment:
            self._moment, self._lookalikes = created_at, Counter()
        number = 0
        if not author:
            self._lookalikes[words := " ".join(text.split())] += 1
            number = self._lookalikes[words]
        return _exact_id(created_at, author, text, number)

    def rough(self, created_at: datetime, unit: str, author: str, text: str, crawled_at: datetime | None) -> str:
        """For a time such as 5分钟前, which each crawl puts elsewhere. `ids_nearby` finds the id of another crawl."""
        words, leeway = f"r{_digest(author, ' '.join(text.split()))}-{unit}", _LEEWAYS[unit]
        times = [
            time
            for same, crawl, time in self._recent
            if same == words and crawl == crawled_at and abs(time - created_at) < leeway
        ]
        self._recent.append((words, crawled_at, created_at))
        earlier = list(dict.fromkeys([*times, created_at])).index(created_at) if author else len(times)
        return f"{words}{_step(created_at, leeway)}" + (f"-{earlier + 1}" if earlier else "")


def ids_by_minute(created_at: datetime, author: str, text: str) -> list[str]:
    """The ids that a post of about this time has in a file that gives its time in full, to the minute."""
    minute = created_at.replace(second=0, microsecond=0)
    return [_exact_id(minute - timedelta(minutes=back), author, text, int(not author)) for back in (0, 1)]


def ids_by_ends(created_at: datetime, text: str) -> list[str]:
    """From each end of the text that is sound. A damaged record takes the first, and its repaired copy has it too."""
    ends = (text[:_END_LENGTH], text[-_END_LENGTH:])
    return ["d" + _digest(created_at.isoformat(), end) for end in ends if UNDECODED not in end]


def is_exact(post_id: str) -> bool:
    return bool(_EXACT_ID.fullmatch(post_id))


def ids_nearby(post: Post) -> Iterator[tuple[str, datetime, datetime]]:
    """The rough ids that other crawls may have given the post, each with the bounds of its time.

    A page rounds an age down, so a post was written up to one unit before the time that is counted from it.
    """
    if not (found := _ROUGH_ID.fullmatch(post.id) or (post.aliases and _rough_among(post.aliases))):
        return
    for unit, leeway in _LEEWAYS.items():
        earliest, latest = post.created_at - _LEEWAYS[found[2]], post.created_at + leeway
        for step in range(_step(earliest, leeway), _step(latest, leeway) + 1):
            yield f"{found[1]}-{unit}{step}{found[3] or ''}", earliest, latest


def _rough_among(ids: tuple[str, ...]) -> re.Match[str] | None:
    return next(filter(None, map(_ROUGH_ID.fullmatch, ids)), None)


def _exact_id(created_at: datetime, author: str, text: str, number: int) -> str:
    return "t" + _digest(created_at.isoformat(), author, " ".join(text.split()), *[str(number)] * bool(number))


def _step(moment: datetime, length: timedelta) -> int:
    return int(moment.timestamp() // length.total_seconds())


def _digest(*parts: str) -> str:
    return hashlib.blake2b("\0".join(parts).encode(errors="replace"), digest_size=10).hexdigest()
