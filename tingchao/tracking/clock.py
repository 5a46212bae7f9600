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
    jumped_from: float = 0.0  # the watermark before the last jump of more than a day
    posts_at_jump: int = 0

    def is_late(self, time: float) -> bool:
        return time < self.watermark - CLOCK.longest_delay

    def take_back_jump(self, time: float, received: float) -> bool:
        """If this late post shows the stream going on from where a few wrong dates took the clock away."""
        is_unproven = self.posts - self.posts_at_jump <= CLOCK.false_start_posts and not self.keeps_pace(received)
        if is_taken_back := is_unproven and abs(time - self.jumped_from) <= CLOCK.first_step:
            self.now = self.watermark = self.jumped_from
            self.jumped_from = 0.0
        return is_taken_back

    def keeps_pace(self, received: float) -> bool:
        """Whether the wall clock vouches for the stream's."""
        return abs(received - self.watermark) <= DAY

    def is_current(self, time: float) -> bool:
        """Whether such a post shows that the stream is still where the clock says."""
        return time >= self.watermark - CLOCK.least_step

    def is_early(self, time: float, received: float) -> bool:
        if time - self.now <= CLOCK.least_step:
            return False
        return (self.posts > 0 and time - self.now > self.step) or self.is_impossible(time, received)

    def is_impossible(self, time: float, received: float) -> bool:
        """No post is written after it arrives. A stream that is past the wall clock already is a simulation."""
        return received > 0 and self.now - CLOCK.least_step <= received < time - CLOCK.least_step

    def witnesses_needed(self, time: float, received: float) -> float:
        """How many early posts in a row prove that the stream has reached this time: one for each step.

        The larger the stream, the more posts count as a few wrong ones.
        """
        if not self.posts:
            return CLOCK.fewest_witnesses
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
            if time - self.watermark > CLOCK.longest_delay:
                self.jumped_from, self.posts_at_jump = self.watermark, self.posts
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
