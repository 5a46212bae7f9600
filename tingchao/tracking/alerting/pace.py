"""A story's pace: how fast it grows, as one number by which a sudden burst and a steady climb can be compared."""

import math
from typing import NamedTuple

import msgspec

from tingchao.core.time import HOUR, MINUTE
from tingchao.tracking.parameters import PUSHES, STATES

_HOURLY = math.log(2) * HOUR  # a steady rate an hour is its decayed count times this, over the half-life


class Burst(msgspec.Struct, gc=False):
    """A topic's posts of the last minutes, over two half-lives, as counts that are decayed to the newest post."""

    counts: tuple[float, float] = (0.0, 0.0)
    at: float = 0.0

    def add(self, time: float, counts: tuple[float, float]) -> None:
        if time > self.at:
            own, more, self.at = _decayed(self.counts, time - self.at), counts, time
        else:
            own, more = self.counts, _decayed(counts, self.at - time)
        self.counts = own[0] + more[0], own[1] + more[1]

    def counts_at(self, time: float) -> tuple[float, float]:
        return _decayed(self.counts, time - self.at)


class Growth(NamedTuple):
    """Counts of posts, decayed over ever longer half-lives. A story's are the sums of its topics'."""

    burst: float
    run_up: float
    fast: float
    slow: float
    volume: float

    @property
    def pace(self) -> float:
        """In posts an hour. A rate is worth more if it is still rising, or has been kept up for hours."""
        burst = _sure_rate(self.burst, PUSHES.burst_half_life)
        rise = burst - _sure_rate(self.run_up, PUSHES.run_up_half_life)
        return max(burst + PUSHES.trend_weight * rise, PUSHES.slow_weight * self.slow * _HOURLY / STATES.slow)

    def rate(self, age: float) -> float:
        """Posts an hour, for a reader: over the last minutes, or over the last hours where those hold too few."""
        is_busy = self.burst >= PUSHES.least_volume
        count, half_life = (self.burst, PUSHES.burst_half_life) if is_busy else (self.fast, STATES.fast)
        return float(count * _HOURLY / half_life / (1 - 0.5 ** (max(age, MINUTE) / half_life)))


def _decayed(counts: tuple[float, float], age: float) -> tuple[float, float]:
    if age <= 0:
        return counts
    return counts[0] * 0.5 ** (age / PUSHES.burst_half_life), counts[1] * 0.5 ** (age / PUSHES.run_up_half_life)


def _sure_rate(count: float, half_life: float) -> float:
    """Less what chance may have added. So a thin stream is judged by hours, and a dense one by minutes."""
    sure = count - PUSHES.doubt * math.sqrt(count)
    return sure * _HOURLY / half_life if sure > 0 else 0.0
