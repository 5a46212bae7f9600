"""Makes a budget of messages for any 24 hours last, by the share of the day's traffic that is still to come."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from tingchao.core.changes import Severity
from tingchao.core.time import DAY
from tingchao.tracking.alerting.rhythm import Rhythm
from tingchao.tracking.parameters import PUSHES


@dataclass(frozen=True)
class Budget:
    """The Tracker has one, and so has each channel. A message gives its place back a day after it went.

    >>> budget = Budget(10, [0.0] * 7, DAY / 4, Rhythm(shares=[1 / 24] * 24))
    >>> round(budget.affordable(), 1), budget.has_room("medium"), budget.has_room("high")
    (2.7, False, True)
    """

    daily: int
    sent: Sequence[float]  # the times of those of the last 24 hours, oldest first
    now: float
    rhythm: Rhythm

    @property
    def left(self) -> int:
        return self.daily - len(self.sent)

    def affordable(self) -> float:
        """The most `medium` messages a day that can be kept up without running out."""
        return self._rate_from(self.left - self._reserve)

    def has_room(self, severity: Severity, messages: int = 1) -> bool:
        """Whether enough would be left, after these, for the hours to come."""
        kept, reserve = (PUSHES.kept_from_high, 0) if severity == "high" else (PUSHES.kept, self._reserve)
        left = self.left - reserve - messages
        # Messages are whole, so hours that are owed less than one need none kept for them.
        return left >= 0 and self._rate_from(left + 1) > kept * self.daily

    @property
    def _reserve(self) -> int:
        return min(PUSHES.reserve, self.daily // 4)

    @cached_property
    def _shares(self) -> list[float]:
        """Of a day's traffic, until each message gives its place back."""
        passed = self.rhythm.days_until(self.now)
        return [self.rhythm.days_until(at + DAY) - passed for at in (*self.sent, self.now)]

    def _rate_from(self, left: int) -> float:
        rates = [(room if room > 0 else 0) / share for room, share in enumerate(self._shares, left) if share > 0]
        return min(rates, default=math.inf)
