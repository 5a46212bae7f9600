"""Event time: the time that the stream is known to have reached, and how far one post may move it."""

import math
from dataclasses import dataclass

MINUTE = 60.0
HOUR = 60 * MINUTE
DAY = 24 * HOUR

LONGEST_DELAY = DAY  # a post that is later than this belongs to history
MOST_WITNESSES = 1000
_FEWEST_WITNESSES = 4
_MOST_FRESH_WITNESSES = 10
_LEAST_STEP = 15 * MINUTE  # also how far another machine's clock may be ahead of ours
_FIRST_STEP = 6 * HOUR
_GAPS_IN_A_STEP = 30
_GAP_FADING = 0.02
_FRESH = HOUR


@dataclass
class EventClock:
    """Follows the posts' times by steps that suit the stream's pace. A longer jump needs witnesses.

    `received` is always when the post was taken in, on the wall clock, or 0 if that is not known.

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
    step: float = _FIRST_STEP
    posts: int = 0

    def is_late(self, time: float) -> bool:
        return time < self.watermark - LONGEST_DELAY

    def is_current(self, time: float) -> bool:
        """Whether such a post shows that the stream is still where the clock says."""
        return time >= self.watermark - _LEAST_STEP

    def is_early(self, time: float, received: float) -> bool:
        if time - self.now <= _LEAST_STEP or not self.posts:
            return False
        return time - self.now > self.step or self.is_impossible(time, received)

    def is_impossible(self, time: float, received: float) -> bool:
        """No post is written after it arrives. A stream that is past the wall clock already is a simulation."""
        return self.now <= received < time - _LEAST_STEP

    def witnesses_needed(self, time: float, received: float) -> float:
        """How many early posts in a row prove that the stream has reached this time: one for each step.

        The larger the stream, the more posts count as a few wrong ones.
        """
        if self.is_impossible(time, received):
            return MOST_WITNESSES if time - received < DAY else math.inf  # this machine's time zone may be wrong
        most = min(max(math.isqrt(self.posts), _FEWEST_WITNESSES), MOST_WITNESSES)
        return min(math.ceil((time - self.now) / max(self.step, _LEAST_STEP)), most)

    def fresh_witnesses_needed(self, time: float) -> int:
        """The wall clock vouches for posts that were just written, so fewer will do, and not in a row."""
        return min(_FEWEST_WITNESSES + int((time - self.now) / DAY), _MOST_FRESH_WITNESSES)

    def follow(self, time: float) -> float:
        """Takes a post that is neither late nor early, or that has been confirmed. Returns `now`."""
        if time >= self.watermark:
            gap = min(time - self.watermark, max(self.step, _LEAST_STEP))  # so that one jump does not excuse the next
            self.step += _GAP_FADING * (_GAPS_IN_A_STEP * gap - self.step) if self.posts else 0
            self.watermark = time
            # Ticks have run far ahead of a stream that was only paused.
            self.now = time if time < self.now - LONGEST_DELAY else max(self.now, time)
        self.posts += 1
        return self.now


def is_fresh(time: float, received: float) -> bool:
    return received - _FRESH <= time <= received + _LEAST_STEP
