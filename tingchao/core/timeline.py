"""Cuts a span of time into a few round steps, for curves."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

_DAY = 86_400
_ROUND_STEPS = (300, 600, 900, 1800, 3600, 2 * 3600, 3 * 3600, 4 * 3600, 6 * 3600, 12 * 3600)
_LEVELS = "▁▂▃▄▅▆▇█"


@dataclass(frozen=True)
class Timeline:
    origin: int
    step: int
    length: int

    @classmethod
    def over(cls, first: datetime, last: datetime, zone: ZoneInfo, most_steps: int) -> "Timeline":
        start, end = int(first.timestamp()), int(last.timestamp())
        step = _round_step((end - start) / (most_steps - 1))
        midnight = int(first.astimezone(zone).replace(hour=0, minute=0, second=0).timestamp())
        origin = start - (start - midnight) % step
        return cls(origin, step, (end - origin) // step + 1)

    @classmethod
    def within(cls, since: int, until: int, most_steps: int) -> "Timeline":
        step = _round_step((until - since) / most_steps)
        return cls(since, step, -((since - until) // step))

    def position(self, moment: datetime) -> int:
        return (int(moment.timestamp()) - self.origin) // self.step

    def start(self, position: int, zone: tzinfo) -> datetime:
        return datetime.fromtimestamp(self.origin + position * self.step, zone)

    def starts(self, zone: tzinfo) -> list[datetime]:
        return [self.start(position, zone) for position in range(self.length)]


def sparkline(curve: list[int]) -> str:
    """
    >>> sparkline([1, 0, 80, 40])
    '▁ █▄'
    """
    peak = max(curve, default=0)
    return "".join(_LEVELS[(posts * len(_LEVELS) - 1) // peak] if posts else " " for posts in curve)


def _round_step(least: float) -> int:
    return next((step for step in _ROUND_STEPS if step >= least), int(-(-least // _DAY)) * _DAY)
