"""Event time: the latest time that the stream is known to have reached."""

from dataclasses import dataclass

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR

LONGEST_TRUSTED_JUMP = 6 * HOUR


@dataclass
class EventClock:
    """Never goes back, and takes a long jump only when the next post confirms it.

    >>> clock = EventClock()
    >>> [clock.observe(hours * HOUR) / HOUR for hours in (100, 101, 9000, 102, 90, 200, 201)]
    [100.0, 101.0, 101.0, 102.0, 102.0, 102.0, 201.0]
    """

    now: float | None = None
    previous: float = 0.0

    def observe(self, time: float) -> float:
        if self.now is None:
            self.now = time
        self.now = max(self.now, min(time, self.previous))
        if time - self.now <= LONGEST_TRUSTED_JUMP:
            self.now = max(self.now, time)
        self.previous = time
        return self.now
