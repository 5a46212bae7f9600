"""The figures of an event report."""

from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import Literal

from tingchao.core.settings import Settings
from tingchao.core.timeline import Timeline
from tingchao.errors import InputError
from tingchao.reports.focus import Focus
from tingchao.reports.spread import Spread, spread_of
from tingchao.reports.viewpoints import Viewpoints, viewpoints_of
from tingchao.storage.read import stream
from tingchao.storage.read.periods import BUCKET_SECONDS, Period, moment_of
from tingchao.storage.read.scope_topics import topics_in
from tingchao.storage.read.volume import Tally, Volume, volume_of
from tingchao.storage.store import Row, Store

_HOUR, _DAY = 3600, 86_400
_DEVELOPMENTS = 12
_LEAST_SHARE = 0.01  # of the posts, for a topic to be a development
_STRAYS = 0.005  # of the posts, at either end
_MOVED = 1.25  # times, and by more than chance


@dataclass(frozen=True)
class Trend:
    """The last stretch of the period, against the one before it."""

    seconds: int
    recent: Tally
    earlier: Tally

    @property
    def direction(self) -> Literal["rising", "steady", "fading", "quiet"]:
        """
        >>> [Trend(3600, Tally(now), Tally(40)).direction for now in (80, 45, 20, 0)]
        ['rising', 'steady', 'fading', 'quiet']
        """
        low, high = sorted((self.recent.posts, self.earlier.posts))
        if not self.recent.posts:
            return "quiet"
        if high < _MOVED * low or (high - low) ** 2 < 3 * (high + low):
            return "steady"
        return "rising" if high == self.recent.posts else "fading"


class EventFacts:
    def __init__(self, store: Store, focus: Focus, asked: Period, settings: Settings) -> None:
        """Raises InputError if there is no post to report on."""
        self._store, self._settings, self.focus, self.asked = store, settings, focus, asked
        self.volume = volume_of(store, focus.scope, asked)
        if not self.volume.buckets:
            raise InputError(f"There is no post on {focus.title} in this period, so there is nothing to report.")
        self.total, self.stream = self.volume.total, stream.overview(store)
        last = max(int(self.stream["last"].timestamp()), min(self.volume.buckets)) + BUCKET_SECONDS
        self.period = Period(asked.since or min(self.volume.buckets), min(asked.until, last))

    @cached_property
    def spread(self) -> Spread:
        return spread_of(self._store, self.focus.scope, self.asked)

    @cached_property
    def viewpoints(self) -> Viewpoints:
        return viewpoints_of(self._store, self.focus.scope, self.asked, self._settings)

    @cached_property
    def before(self) -> Volume | None:
        """Of as long a time. None if the report begins with the first post, or if the data does not cover that time."""
        earlier = self.period.earlier(self.period.until - self.period.since)
        is_covered = self.stream["first"].timestamp() <= earlier.since + (earlier.until - earlier.since) / 20
        return volume_of(self._store, self.focus.scope, earlier) if self.asked.since and is_covered else None

    @cached_property
    def trend(self) -> Trend:
        """Whole days where it can, since every night is quiet."""
        length = self.period.until - self.period.since
        seconds = next((span for span in (_DAY, 6 * _HOUR, _HOUR) if 1.5 * span <= length), _HOUR // 4)
        recent = Period(self.period.until - seconds, self.period.until)
        return Trend(seconds, *(self._tally(period) for period in (recent, recent.earlier(seconds))))

    @cached_property
    def timeline(self) -> Timeline:
        """Without the few strays that come long before or after, and would flatten the curve."""
        starts, sums = list(self.volume.buckets), list(accumulate(t.posts for t in self.volume.buckets.values()))
        first, last = (
            next(start for start, posts in zip(starts, sums, strict=True) if posts > share * sums[-1])
            for share in (_STRAYS, 1 - _STRAYS)
        )
        room = max(last - first, _HOUR)
        since = self.period.since if first - self.period.since < room else first
        until = self.period.until - 1 if self.period.until - last < room else last
        return Timeline.over(moment_of(since), moment_of(max(until, since)), self._settings.timezone, 48)

    @cached_property
    def developments(self) -> list[Row]:
        """The largest topics of these posts, in the order in which they began."""
        topics = topics_in(self._store, self.focus.scope, self.asked, _DEVELOPMENTS)
        least = max(_LEAST_SHARE * self.total.posts, 2)
        return sorted((t for t in topics if t["posts"] >= least), key=lambda topic: (topic["began_at"], topic["id"]))

    @cached_property
    def days(self) -> dict[datetime, Tally]:
        days: dict[datetime, Tally] = {}
        for start, tally in self.volume.buckets.items():
            day = moment_of(start).astimezone(self._settings.timezone).replace(hour=0, minute=0)
            days[day] = Tally.total([days.get(day, Tally()), tally])
        return days

    def _tally(self, period: Period) -> Tally:
        return volume_of(self._store, self.focus.scope, period).total
