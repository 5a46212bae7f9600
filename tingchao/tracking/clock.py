"""Event time: the time that the stream is known to have reached."""

from dataclasses import dataclass, field

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR

CONFIRMING_POSTS = 3
_LONGEST_STEP = 6 * HOUR
_LONGEST_DELAY = DAY


@dataclass
class EventClock:
    """Follows the posts' times, but makes a long jump only when several posts in a row agree on it.

    >>> clock = EventClock()
    >>> [round(clock.observe(hours * HOUR) / HOUR) for hours in (100, 101, 9000, 102, 90, 200, 201, 202)]
    [100, 101, 101, 102, 102, 102, 102, 202]

    It also jumps back, to an older file, or after wrong dates led it astray.

    >>> [round(clock.observe(hours * HOUR) / HOUR) for hours in (5, 6, 7, 8)]
    [202, 202, 7, 8]
    """

    now: float = 0.0
    latest: list[float] = field(default_factory=list)

    def doubts(self, time: float) -> bool:
        """Whether the next posts may yet move the clock to this time."""
        return not self.now - _LONGEST_DELAY <= time <= self.now

    def observe(self, time: float) -> float:
        self.latest.append(time)
        del self.latest[:-CONFIRMING_POSTS]
        if 0 <= time - self.now <= _LONGEST_STEP and self.latest[0] <= time:  # as nearly every post is
            self.now = time
            return time
        if max(self.latest) < self.now - _LONGEST_DELAY:
            self.now = max(self.latest)
        self.now = max(self.now, min(self.latest))
        if time - self.now <= _LONGEST_STEP:
            self.now = max(self.now, time)
        return self.now
