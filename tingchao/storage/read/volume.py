"""How many posts a scope had and when, and of which tone."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from tingchao.core.timeline import Timeline
from tingchao.storage.read.periods import Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import Row, Store

PEAK_SECONDS = 3600
TALLY = """count() AS posts, countIf(ifNull(tone, '') = 'negative') AS negative,
    countIf(ifNull(tone, '') = 'positive') AS positive, count(tone) AS with_tone"""  # of rows of `placements`


class Tally(NamedTuple):
    posts: int = 0
    negative: int = 0
    positive: int = 0
    with_tone: int = 0

    @classmethod
    def of(cls, row: Mapping[str, int]) -> "Tally":
        return cls(*(row[name] for name in cls._fields))

    @classmethod
    def total(cls, tallies: Iterable["Tally"]) -> "Tally":
        return cls(*map(sum, zip(*tallies, strict=True)))

    @property
    def neutral(self) -> int:
        return self.with_tone - self.negative - self.positive

    @property
    def negative_share(self) -> float:
        """Of the posts that have a tone."""
        return self.negative / max(self.with_tone, 1)


@dataclass(frozen=True)
class Peak:
    """The busiest 60 minutes, which begin with a bucket that has posts. The earliest wins a tie."""

    start: datetime
    posts: int


@dataclass(frozen=True)
class Volume:
    buckets: dict[int, Tally]  # by their start in seconds, oldest first; without the empty ones

    def within(self, period: Period) -> "Volume":
        return Volume({start: tally for start, tally in self.buckets.items() if period.since <= start < period.until})

    @property
    def total(self) -> Tally:
        return Tally.total(self.buckets.values())

    def steps(self, timeline: Timeline) -> list[Tally]:
        steps = [Tally()] * timeline.length
        for start, tally in self.within(Period.of(timeline)).buckets.items():
            position = (start - timeline.origin) // timeline.step
            steps[position] = Tally.total([steps[position], tally])
        return steps

    @property
    def peak(self) -> Peak | None:
        """
        >>> Volume({0: Tally(5), 3600: Tally(3), 3900: Tally(3)}).peak.posts
        6
        """
        starts, best, end, posts = list(self.buckets), None, 0, 0
        for start in starts:
            while end < len(starts) and starts[end] < start + PEAK_SECONDS:
                posts, end = posts + self.buckets[starts[end]].posts, end + 1
            if best is None or posts > best.posts:
                best = Peak(datetime.fromtimestamp(start, UTC), posts)
            posts -= self.buckets[start].posts
        return best


def volume_of(store: Store, scope: Scope, period: Period) -> Volume:
    query = f"""SELECT toUnixTimestamp(toStartOfFiveMinutes(created_at)) AS start, {TALLY}
        FROM {scope.members} GROUP BY start ORDER BY start"""
    return Volume({row["start"]: Tally.of(row) for row in scope.rows(store, query, period)})


def figures_of(store: Store, scope: Scope, period: Period) -> Row:
    """Its tally, `authors`, `reposts`, `comments` and `likes`, and its posts' `first_at` and `last_at`, or None."""
    query = f"""SELECT {TALLY}, uniqExactIf(author_key, NOT bitTest(author_key, 57)) AS authors,
            sum(ifNull(m.reposts, 0)) AS reposts, sum(ifNull(m.comments, 0)) AS comments,
            sum(ifNull(m.likes, 0)) AS likes, minOrNull(created_at) AS first_at, maxOrNull(created_at) AS last_at
        FROM {scope.members} AS m"""
    return scope.rows(store, query, period)[0]
