"""A span of the stream's time, and the SQL that keeps a query within it."""

import math
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from tingchao.core.timeline import Timeline
from tingchao.errors import InputError

BUCKET_SECONDS = 300
LAST_SECOND = 2**32 - 1  # of ClickHouse's DateTime

IN_PERIOD = "{0} >= toDateTime({{since:UInt32}}) AND {0} < toDateTime({{until:UInt32}})"
BUCKET_IN_PERIOD = IN_PERIOD.format("start")
POST_IN_PERIOD = IN_PERIOD.format("created_at")


@dataclass(frozen=True)
class Period:
    """In seconds since the epoch, from `since` up to `until`. A query on buckets needs one of whole buckets."""

    since: int
    until: int

    @classmethod
    def ending(cls, until: datetime, start: datetime | timedelta) -> "Period":
        """`start` is a time or a length."""
        end = int(until.timestamp()) + -int(until.timestamp()) % BUCKET_SECONDS
        since = int(start.timestamp() if isinstance(start, datetime) else end - start.total_seconds())
        return cls(max(since - since % BUCKET_SECONDS, 0), end)

    @classmethod
    def between(cls, since: datetime | None, until: datetime | None) -> "Period":
        """To the second, and open at an end that is None. Raises InputError if it is empty."""
        period = cls(
            math.ceil(since.timestamp()) if since else 0, math.ceil(until.timestamp()) if until else LAST_SECOND
        )
        if period.until <= period.since:
            raise InputError("The period must end after it begins.")
        return period

    @classmethod
    def of(cls, timeline: Timeline) -> "Period":
        return cls(timeline.origin, timeline.origin + timeline.length * timeline.step)

    @property
    def doubled(self) -> "Period":
        """Together with the period of the same length before it."""
        return Period(2 * self.since - self.until, self.until)

    def earlier(self, seconds: int) -> "Period":
        return Period(self.since - seconds, self.until - seconds)

    @property
    def bounds(self) -> dict[str, int]:
        """The parameters of IN_PERIOD."""
        return {"since": storable(self.since), "until": storable(self.until)}


ALL_TIME = Period(0, LAST_SECOND)


def storable(seconds: int) -> int:
    """The nearest time that a DateTime holds."""
    return min(max(seconds, 0), LAST_SECOND)


def moment_of(seconds: int) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
