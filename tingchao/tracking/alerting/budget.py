"""Makes a budget of messages for any 24 hours last, by the share of the day's traffic that is still to come."""

import math
from collections.abc import Sequence

from tingchao.core.time import DAY
from tingchao.tracking.alerting.rhythm import Rhythm


def affordable(left: int, sent: Sequence[float], now: float, rhythm: Rhythm) -> float:
    """The most messages a day that can be kept up without running out.

    `sent` are the times of those of the last 24 hours, oldest first. Each gives its place back a day after it went.

    >>> even = Rhythm(shares=[1 / 24] * 24)
    >>> round(affordable(2, [0.0] * 8, DAY / 2, even)), round(affordable(2, [0.0] * 8, 0.95 * DAY, even))
    (4, 10)
    """
    returns = [*(at + DAY for at in sent), now + DAY]
    shares = (rhythm.share(now, until) for until in returns)
    return min((max(left + back, 0) / share for back, share in enumerate(shares) if share > 0), default=math.inf)
