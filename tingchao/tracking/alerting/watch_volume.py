"""Whether a watch's posts have left their baseline."""

from typing import NamedTuple

import msgspec

from tingchao.core.time import HOUR
from tingchao.tracking.parameters import WATCHES


class Excess(NamedTuple):
    posts: int
    hours: int
    usual: float


class WatchVolume(msgspec.Struct, gc=False):
    hours: dict[int, int] = {}  # posts, by the hour since the epoch
    since: float | None = None  # when it began to count
    daily: float | None = None  # what storage said then was usual
    told_at: float = 0.0
    told_posts: int = 0  # of the day up to then

    def add(self, now: float) -> None:
        hour = int(now // HOUR)
        if hour not in self.hours:
            self.hours = {
                at: posts for at, posts in self.hours.items() if 0 <= hour - at < 24 * (WATCHES.usual_days + 1)
            }
        self.hours[hour] = self.hours.get(hour, 0) + 1

    def excess(self, now: float) -> Excess | None:
        """For some days after one has been told, another needs manifold growth over a whole day.

        >>> volume = WatchVolume(since=0.0, daily=10)
        >>> [minute for minute in range(200) if volume.add(60.0 * minute) or volume.excess(60.0 * minute)]
        [29, 99]
        """
        today, daily = self._last(24, now), self._usual(now)
        is_known = self.told_posts and abs(now - self.told_at) < WATCHES.quiet_after
        if daily is None or (is_known and today < WATCHES.regrowth * self.told_posts):
            return None
        for hours, least, factor in WATCHES.excesses[: 1 if is_known else None]:
            posts, usual = self._last(hours, now), daily * hours / 24
            if posts >= max(least, factor * usual):
                self.told_at, self.told_posts = now, today
                return Excess(posts, hours, usual)
        return None

    def _last(self, hours: int, now: float) -> int:
        hour = int(now // HOUR)
        return sum(self.hours.get(hour - back, 0) for back in range(hours))

    def _usual(self, now: float) -> float | None:
        """Posts a day, before the last 24 hours. What storage said stands for the days that it has not counted."""
        days = min(max((now - (self.since or now)) / (24 * HOUR) - 1, 0), WATCHES.usual_days)
        counted = sum(self.hours.values()) - self._last(24, now)
        if self.daily is None:
            return counted / days if days >= 1 else None
        return (counted + self.daily * (WATCHES.usual_days - days)) / WATCHES.usual_days
