"""Event time: the time that the stream is known to have reached, and how far one post may move it."""

import math
from dataclasses import dataclass

from tingchao.core.time import DAY
from tingchao.tracking.parameters import CLOCK


@dataclass
class EventClock:
    """Follows the posts' times by steps that suit the stream's pace. A longer jump needs witnesses.

    `received` is always when the post was taken in, on the wall clock, or 0 if that is not known.

    >>> from tingchao.core.time import HOUR, MINUTE
    >>> clock = EventClock()
    >>> for minute in range(400):
    ...     _ = clock.follow(1000 * DAY + minute * MINUTE)
    >>> [clock.is_early(clock.now + ahead, 0) for ahead in (10 * MINUTE, 2 * HOUR)]
    [False, True]
    >>> [clock.witnesses_needed(clock.now + ahead, 0) for ahead in (2 * HOUR, 30 * DAY)]
    [4, 20]
    """

    now: float = 0.0
    watermark: float = 0.0  # the newest post's time; ticks move only `now`
    step: float = CLOCK.first_step
    posts: int = 0

    def is_late(self, time: float) -> bool:
        return time < self.watermark - CLOCK.longest_delay

    def is_current(self, time: float) -> bool:
        """Whether such a post shows that the stream is still where the clock says."""
        return time >= self.watermark - CLOCK.least_step

    def is_early(self, time: float, received: float) -> bool:
        if time - self.now <= CLOCK.least_step or not self.posts:
            return False
        return time - self.now > self.step or self.is_impossible(time, received)

    def is_impossible(self, time: float, received: float) -> bool:
        """No post is written after it arrives. A stream that is past the wall clock already is a simulation."""
        return self.now <= received < time - CLOCK.least_step

    def witnesses_needed(self, time: float, received: float) -> float:
        """How many early posts in a row prove that the stream has reached this time: one for each step.

        The larger the stream, the more posts count as a few wrong ones.
        """
        if self.is_impossible(time, received):
            return CLOCK.most_witnesses if time - received < DAY else math.inf  # this machine's time zone may be wrong
        most = min(max(math.isqrt(self.posts), CLOCK.fewest_witnesses), CLOCK.most_witnesses)
        return min(math.ceil((time - self.now) / max(self.step, CLOCK.least_step)), most)

    def fresh_witnesses_needed(self, time: float) -> int:
        """The wall clock vouches for posts that were just written, so fewer will do, and not in a row."""
        return min(CLOCK.fewest_witnesses + int((time - self.now) / DAY), CLOCK.most_fresh_witnesses)

    def follow(self, time: float) -> float:
        """Takes a post that is neither late nor early, or that has been confirmed. Returns `now`."""
        if time >= self.watermark:
            # It is capped so that one jump does not excuse the next.
            gap = min(time - self.watermark, max(self.step, CLOCK.least_step))
            self.step += CLOCK.gap_fading * (CLOCK.gaps_in_a_step * gap - self.step) if self.posts else 0
            self.watermark = time
            # Ticks have run far ahead of a stream that was only paused.
            self.now = time if time < self.now - CLOCK.longest_delay else max(self.now, time)
        self.posts += 1
        return self.now


def is_fresh(time: float, received: float) -> bool:
    return received - CLOCK.fresh <= time <= received + CLOCK.least_step
