"""How negative the latest posts of a story or a watch are, against its earlier ones."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import msgspec

from tingchao.tracking.parameters import HOSTILITY


class Turn(NamedTuple):
    """Shares of negative posts, and how many posts with a tone the first rests on."""

    share: float
    usual: float
    posts: float


class Mood(msgspec.Struct, gc=False):
    """Posts with a tone and negative ones, of the last hours and of the last days, decayed to the newest."""

    counts: tuple[float, float, float, float] = (0.0, 0.0, 0.0, 0.0)
    at: float = 0.0
    told_at: float | None = None

    def add(self, time: float, tone: str) -> None:
        self.absorb(Mood((1.0, 1.0, 1.0, 1.0) if tone == "negative" else (1.0, 0.0, 1.0, 0.0), time))

    def absorb(self, other: "Mood") -> None:
        if other.at > self.at:
            own, more, self.at = self.counts_at(other.at), other.counts, other.at
        else:
            own, more = self.counts, other.counts_at(self.at)
        self.counts = own[0] + more[0], own[1] + more[1], own[2] + more[2], own[3] + more[3]
        if other.told_at:
            self.told_at = max(self.told_at or 0.0, other.told_at)

    def was_told(self, now: float) -> bool:
        return self.told_at is not None and abs(now - self.told_at) < HOSTILITY.quiet_after

    def counts_at(self, time: float) -> tuple[float, float, float, float]:
        if time <= self.at:
            return self.counts
        fast, slow = 0.5 ** ((time - self.at) / HOSTILITY.recent), 0.5 ** ((time - self.at) / HOSTILITY.baseline)
        return self.counts[0] * fast, self.counts[1] * fast, self.counts[2] * slow, self.counts[3] * slow


def hostile_turn(moods: Iterable[Mood], now: float) -> Turn | None:
    """None unless the negative share is high, and above the earlier one by more than chance. It is told once.

    >>> mood = Mood()
    >>> for minute in range(100): mood.add(60.0 * minute, "positive")
    >>> for minute in range(600, 630): mood.add(60.0 * minute, "negative")
    >>> round(hostile_turn([mood], mood.at).share, 1), round(hostile_turn([mood], mood.at).usual, 1)
    (0.9, 0.0)
    """
    whole = Mood()
    for mood in moods:
        whole.absorb(mood)
    return None if whole.was_told(now) else _turn(*whole.counts_at(now))


def hostile_part(part: Mood, whole: Mood, now: float) -> Turn | None:
    """The same for one topic against a watch's other posts, among which a backlash would be lost."""
    return None if whole.was_told(now) else _turn(*part.counts_at(now)[2:], *whole.counts_at(now)[2:])


def _turn(posts: float, negative: float, all_posts: float, all_negative: float) -> Turn | None:
    earlier = all_posts - posts
    if min(posts, earlier) < HOSTILITY.least_posts:
        return None
    share, usual, pooled = negative / posts, max(all_negative - negative, 0) / earlier, all_negative / all_posts
    chance = math.sqrt(max(pooled * (1 - pooled), 0) * (1 / posts + 1 / earlier))
    is_turn = share >= HOSTILITY.least_share and share - usual >= max(HOSTILITY.rise, HOSTILITY.spreads * chance)
    return Turn(share, usual, posts) if is_turn else None
