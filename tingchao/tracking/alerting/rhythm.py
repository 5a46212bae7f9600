"""How a stream's posts are spread over the hours of the day. It starts as Weibo's, and becomes the stream's own."""

from dataclasses import dataclass, field

from tingchao.core.time import DAY, HOUR
from tingchao.tracking.parameters import PUSHES

_BEIJING = 8  # hours ahead of UTC


def _weibo_shares() -> list[float]:
    return [PUSHES.rhythm[(hour + _BEIJING) % 24] / sum(PUSHES.rhythm) for hour in range(24)]


@dataclass
class Rhythm:
    shares: list[float] = field(default_factory=_weibo_shares)  # by the hour in UTC
    counts: list[int] = field(default_factory=lambda: [0] * 24)  # of the day that is being counted
    counted_from: int = 0  # these two are hours since the epoch
    hour: int = -24
    since: float = 0.0  # the first post, or the first after a gap of a day

    def count(self, now: float, posts: int = 1) -> None:
        if (hour := int(now // HOUR)) != self.hour:
            if abs(hour - self.hour) >= 24:
                self.since, self.counted_from, self.counts = now, hour, [0] * 24
            elif hour - self.counted_from >= 24:
                self._learn()
                self.counted_from, self.counts = hour, [0] * 24
            self.hour = hour
        self.counts[hour % 24] += posts

    def outlook(self, now: float) -> float:
        """The usual traffic of the coming hours against that of this hour: high before dawn, low late at night."""
        present = self.share(now - HOUR / 2, now + HOUR / 2) / HOUR
        return min(self.share(now, now + PUSHES.ahead) / PUSHES.ahead / present, PUSHES.most_outlook)

    def share(self, start: float, end: float) -> float:
        """Of a usual day's posts. It is above 1 for more than a day."""
        return self.days_until(end) - self.days_until(start)

    def seen(self, now: float) -> float:
        """How much of a whole day's traffic the stream has shown."""
        return min(self.share(self.since, max(now, self.since + PUSHES.burst_half_life)), 1.0)

    def days_until(self, time: float) -> float:
        """Since the epoch, counted in a usual day's posts."""
        days, seconds = divmod(time, DAY)
        hours, part = divmod(seconds / HOUR, 1)
        return days + sum(self.shares[: int(hours)]) + part * self.shares[int(hours)]

    def _learn(self) -> None:
        """A day of a handful of posts teaches little. No hour is ever taken to be wholly silent."""
        total = sum(self.counts)
        weight = PUSHES.rhythm_fading * total / (total + PUSHES.rhythm_posts)
        pairs = zip(self.shares, self.counts, strict=True)
        self.shares = [share + weight * ((count + 1) / (total + 24) - share) for share, count in pairs]
