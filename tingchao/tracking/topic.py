"""One group of posts, candidate or topic, with the bounded sample of them that is kept in memory."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from zlib import crc32

from tingchao.changes import NO_TOPIC, State, TopicDescription
from tingchao.tracking.clock import HOUR

RECENT_POSTS = 32
EARLIER_POSTS = 24
ARCHIVED_POSTS = 12
_EARLIER_AUTHORS = 20

_FAST, _SLOW = HOUR, 4 * HOUR  # half-lives of the two rates that the state compares


@dataclass(frozen=True, slots=True)
class Member:
    number: int  # its place in the stream
    id: str
    time: float
    author: int
    text: str


@dataclass(slots=True)
class Topic:
    id: int
    first: Member
    touched_at: float  # by the clock, so that late posts keep a topic alive
    touched_number: int
    size: int = 0
    recent: list[Member] = field(default_factory=list)  # the last to arrive, in that order
    earlier: list[Member] = field(default_factory=list)  # an even sample of the rest
    earlier_authors: list[int] = field(default_factory=list)  # so that one loud account cannot hide the others
    fast_count: float = 0.0
    slow_count: float = 0.0
    parent: int = NO_TOPIC
    story: int = NO_TOPIC
    born_at: float | None = None  # None while it is a candidate
    active_since: float = 0.0
    ended_at: float | None = None
    word_counts: dict[str, int] = field(default_factory=dict)
    description: TopicDescription | None = None

    @property
    def is_listed(self) -> bool:
        return self.born_at is not None

    @property
    def has_ended(self) -> bool:
        return self.ended_at is not None

    @property
    def held(self) -> list[Member]:
        return self.earlier + self.recent

    @property
    def authors(self) -> int:
        """Exact up to 20."""
        return len({*self.earlier_authors, *(member.author for member in self.recent)})

    def authors_since(self, time: float) -> int:
        return len({member.author for member in self.recent if member.time >= time})

    def can_spare(self, member: Member) -> bool:
        """A topic keeps its last exemplar: it may merge, but it never just vanishes."""
        return not self.is_listed or self.recent != [member]

    def add(self, member: Member) -> None:
        self.size += 1
        self._hold([member])
        self._count(1, 1, member.time)
        self.first = min(self.first, member, key=lambda member: member.time)

    def remove(self, member: Member) -> None:
        self.size -= 1
        self.recent = [held for held in self.recent if held.number != member.number]
        self.earlier = [held for held in self.earlier if held.number != member.number]
        self._count(-1, -1, member.time)
        if self.first.number == member.number and self.held:
            self.first = min(self.held, key=lambda member: member.time)

    def absorb(self, other: "Topic") -> None:
        self.touch(other.touched_at, other.touched_number)
        self.size += other.size
        self._set_aside(other.earlier)
        self._note_authors(other.earlier_authors)
        self._hold(other.recent)
        self._count(other.fast_count, other.slow_count, other.touched_at)
        self.first = min(self.first, other.first, key=lambda member: member.time)

    def touch(self, at: float, number: int) -> None:
        self.fast_count, self.slow_count = self._counts_at(at)
        self.touched_at = max(self.touched_at, at)
        self.touched_number = max(self.touched_number, number)

    def end(self, at: float) -> None:
        self.ended_at = at
        self._hold([], ARCHIVED_POSTS)

    def state(self, now: float) -> State:
        if self.has_ended:
            return "ended"
        if self.description and self.touched_at > now:  # the clock went back to older posts
            return self.description.state
        if now - self.active_since < HOUR:
            return "emerging"
        fast, slow = self._counts_at(now)
        age = max(now - self.first.time, HOUR)
        if fast < 1 or _rate(fast, _FAST, age) < 0.6 * _rate(slow, _SLOW, age):
            return "fading"
        return "rising" if fast >= 5 and _rate(fast, _FAST, age) > 1.5 * _rate(slow, _SLOW, age) else "steady"

    def _hold(self, members: Iterable[Member], limit: int = RECENT_POSTS) -> None:
        ordered = sorted([*self.recent, *members], key=lambda member: member.number)
        self.recent = ordered[-limit:]
        self._set_aside(ordered[:-limit])

    def _set_aside(self, members: list[Member]) -> None:
        # Keeping the lowest hashes samples evenly, needs no random state, and survives merges.
        if members:
            self.earlier = sorted(self.earlier + members, key=lambda m: crc32(m.id.encode()))[:EARLIER_POSTS]
            self._note_authors([member.author for member in members])

    def _note_authors(self, authors: list[int]) -> None:
        self.earlier_authors = list(dict.fromkeys(self.earlier_authors + authors))[:_EARLIER_AUTHORS]

    def _count(self, fast: float, slow: float, at: float) -> None:
        age = max(self.touched_at - at, 0)
        self.fast_count = max(self.fast_count + fast * 0.5 ** (age / _FAST), 0)
        self.slow_count = max(self.slow_count + slow * 0.5 ** (age / _SLOW), 0)

    def _counts_at(self, at: float) -> tuple[float, float]:
        age = max(at - self.touched_at, 0)
        return self.fast_count * 0.5 ** (age / _FAST), self.slow_count * 0.5 ** (age / _SLOW)


def _rate(decayed_count: float, half_life: float, age: float) -> float:
    """A young topic has had less than the half-life to gather its count."""
    return float(decayed_count / (half_life * (1 - 0.5 ** (age / half_life))))
