"""One group of posts, candidate or topic, with the bounded sample of them that is kept in memory."""

from collections.abc import Iterable
from operator import attrgetter
from zlib import crc32

import msgspec

from tingchao.core.changes import NO_STORY, NO_TOPIC, State, TopicDescription
from tingchao.core.time import HOUR
from tingchao.tracking.alerting.memory import AlertMemory
from tingchao.tracking.parameters import LIFECYCLE, STATES

RECENT_POSTS = 32  # a group's exemplars


class Member(msgspec.Struct, frozen=True, gc=False):
    number: int  # its place in the stream
    id: str
    time: float
    author: int
    text: str
    relevance: dict[str, float] | None = None  # to each watch
    tone: str | None = None
    is_marked: bool = False  # an advert, or stuffed with hashtags


class Topic(msgspec.Struct, gc=False):
    id: int
    first: Member
    touched_at: float  # by the clock, so that late posts keep a topic alive
    touched_number: int
    size: int = 0
    recent: list[Member] = []  # the last to arrive, in that order
    earlier: list[Member] = []  # an even sample of the rest
    earlier_authors: list[int] = []  # so that one loud account cannot hide the others
    counts: tuple[float, ...] = (0.0, 0.0, 0.0)  # of posts, decayed to `touched_at` by each half-life
    parent: int = NO_TOPIC
    story: int = NO_STORY  # a listed topic has one
    review_size: int = 0  # at which its story is next reviewed
    is_grouped: bool = False  # an analyst chose its story, or named the story that it keeps alive
    kept_from: int = NO_STORY  # the story that an analyst took it out of
    born_at: float | None = None  # None while it is a candidate
    active_since: float = 0.0
    ended_at: float | None = None
    word_counts: dict[str, int] = {}
    names: list[str] = []  # of people, brands and places, which were learned from its posts
    studied_size: int = 0  # its size when its names, summary and field were last sought
    description: TopicDescription | None = None
    quoted: tuple[str, float] | None = None  # the id and time of the summary's post; None until one has been sought
    alerts: AlertMemory = msgspec.field(default_factory=AlertMemory)
    is_pinned: bool = False  # an analyst has named, muted or merged it
    is_muted: bool = False
    keeps_label: bool = False  # an analyst chose it, by that label, to merge another into
    is_turn: bool = False  # it left its parent as a new subject, and needs no other test

    @property
    def is_listed(self) -> bool:
        return self.born_at is not None

    @property
    def is_edited(self) -> bool:
        """Then only an analyst may merge it into another."""
        return self.is_pinned or self.is_grouped

    @property
    def has_ended(self) -> bool:
        return self.ended_at is not None

    @property
    def held(self) -> list[Member]:
        return self.earlier + self.recent

    @property
    def quotable(self) -> list[Member]:
        """The held posts that have words and speak for their writers."""
        return [member for member in self.held if member.text and not member.is_marked]

    @property
    def unmarked_share(self) -> float:
        """Of its latest posts."""
        return 1 - sum([member.is_marked for member in self.recent]) / max(len(self.recent), 1)

    @property
    def authors(self) -> int:
        """Exact up to 20."""
        return len({*self.earlier_authors, *(member.author for member in self.recent)})

    @property
    def volume(self) -> float:
        return self.counts[-1]

    def volume_at(self, time: float) -> float:
        return self.counts_at(time)[-1]

    def authors_since(self, time: float) -> int:
        return len({member.author for member in self.recent if member.time >= time})

    def can_spare(self, member: Member) -> bool:
        """A topic keeps its last exemplar: it may merge, but it never just vanishes."""
        return self.recent != [member] or (self.size == 1 and not self.is_listed)

    def can_merge(self, other: "Topic") -> bool:
        """A refit undoes no analyst's word: it drops no name or grouping, and neither lifts nor spreads a mute."""
        both_listed = self.is_listed and other.is_listed
        if both_listed and self.story != other.story and (self.is_grouped or other.is_grouped):
            return False
        return not (self.is_edited and other.is_edited) and not (both_listed and (self.is_muted or other.is_muted))

    @property
    def seniority(self) -> tuple[bool, bool, int, int]:
        """In a merge the senior topic keeps its id."""
        return self.is_edited, self.is_listed, self.size, -self.id

    def add(self, member: Member, *, is_reply: bool = False) -> None:
        """A reply is counted and sampled, but is no exemplar: its words seldom say what it is about."""
        self.size += 1
        if is_reply:
            self._set_aside([member])
        elif not self.recent or self.recent[-1].number < member.number:
            self.recent.append(member)
            if len(self.recent) > RECENT_POSTS:
                self._set_aside([self.recent.pop(0)])
        else:
            self._hold([member])
        (fast, slow, volume), more = self.counts, _decayed((1.0, 1.0, 1.0), self.touched_at - member.time)
        self.counts = fast + more[0], slow + more[1], volume + more[2]
        if member.time < self.first.time:
            self.first = member

    def remove(self, member: Member) -> None:
        self.size -= 1
        self.recent = [held for held in self.recent if held.number != member.number]
        self.earlier = [held for held in self.earlier if held.number != member.number]
        self._count((-1, -1, -1), member.time)
        if self.first.number == member.number and self.held:
            self.first = min(self.held, key=lambda member: member.time)

    def absorb(self, other: "Topic") -> None:
        self.touch(other.touched_at, other.touched_number)
        self.size += other.size
        self._set_aside(other.earlier)
        self._note_authors(other.earlier_authors)
        self._hold(other.recent)
        self._count(other.counts, other.touched_at)
        self.alerts.absorb(other.alerts, self.volume)
        self.first = min(self.first, other.first, key=lambda member: member.time)

    def give_back(self, other: "Topic", was: "Topic", *, is_unchanged: bool) -> None:
        """Undoes `absorb`. `was` is a copy of this topic from before that."""
        theirs = {member.number for member in other.held}
        recent = {member.number: member for member in (*was.recent, *self.recent) if member.number not in theirs}
        earlier = {m.number: m for m in (*was.earlier, *self.earlier) if m.number not in (*theirs, *recent)}
        self.size, self.recent, self.earlier = self.size - other.size, [], []
        self.earlier_authors, self.keeps_label = was.earlier_authors, was.keeps_label
        self._set_aside(list(earlier.values()))
        self._hold(recent.values())
        self._count(tuple(-count for count in other.counts), other.touched_at)
        self.first = was.first if self.first.id == other.first.id else self.first
        self.description, self.quoted, self.studied_size = was.description, was.quoted, was.studied_size
        self.word_counts, self.names = was.word_counts, was.names
        if is_unchanged:
            self.touched_at, self.touched_number, self.counts = was.touched_at, was.touched_number, was.counts
            self.active_since, self.ended_at, self.alerts = was.active_since, was.ended_at, was.alerts

    def touch(self, at: float, number: int) -> None:
        if at > self.touched_at:
            self.counts, self.touched_at = self.counts_at(at), at
        if number > self.touched_number:
            self.touched_number = number

    def rewind(self, now: float) -> None:
        """For a post that comes after the clock has gone back, so that what lies ahead of it does not bind it."""
        if self.ended_at is not None and self.ended_at > now:
            self.ended_at = now
        if self.touched_at > now:
            self.touched_at, self.active_since = now, min(self.active_since, now)

    def end(self, at: float) -> None:
        self.ended_at, self.alerts = at, AlertMemory()  # if the story returns, that is news again
        self._hold([], LIFECYCLE.archived_posts)

    def state(self, now: float) -> State:
        if self.has_ended:
            return "ended"
        if now - self.active_since < STATES.emerging_for:
            return "emerging"
        fast, slow, _ = self.counts_at(now)
        age = max(now - self.first.time, HOUR)
        rate, usual = _rate(fast, STATES.fast, age), _rate(slow, STATES.slow, age)
        if fast < 1 or rate < STATES.fading_ratio * usual:
            return "fading"
        return "rising" if fast >= STATES.rising_posts and rate > STATES.rising_ratio * usual else "steady"

    def _hold(self, members: Iterable[Member], limit: int = RECENT_POSTS) -> None:
        ordered = sorted([*self.recent, *members], key=attrgetter("number"))
        self.recent = ordered[-limit:]
        self._set_aside(ordered[:-limit])

    def _set_aside(self, members: list[Member]) -> None:
        # Keeping the lowest hashes samples evenly, needs no random state, and survives merges.
        for member in members:
            if len(self.earlier) < LIFECYCLE.earlier_posts or _lot(member) < _lot(self.earlier[-1]):
                self.earlier = sorted([*self.earlier, member], key=_lot)[: LIFECYCLE.earlier_posts]
        if len(self.earlier_authors) < LIFECYCLE.earlier_authors:
            self._note_authors([member.author for member in members])

    def _note_authors(self, authors: list[int]) -> None:
        self.earlier_authors = list(dict.fromkeys(self.earlier_authors + authors))[: LIFECYCLE.earlier_authors]

    def _count(self, counts: tuple[float, ...], at: float) -> None:
        (fast, slow, volume), more = self.counts, _decayed(counts, self.touched_at - at)
        self.counts = max(fast + more[0], 0.0), max(slow + more[1], 0.0), max(volume + more[2], 0.0)

    def counts_at(self, at: float) -> tuple[float, ...]:
        return _decayed(self.counts, at - self.touched_at)


def _lot(member: Member) -> int:
    return crc32(member.id.encode())


def _decayed(counts: tuple[float, ...], age: float) -> tuple[float, ...]:
    if age <= 0:
        return counts
    fast, slow, volume = counts
    return fast * 0.5 ** (age / STATES.fast), slow * 0.5 ** (age / STATES.slow), volume * 0.5 ** (age / STATES.volume)


def _rate(decayed_count: float, half_life: float, age: float) -> float:
    """A young topic has had less than the half-life to gather its count."""
    return float(decayed_count / (half_life * (1 - 0.5 ** (age / half_life))))
