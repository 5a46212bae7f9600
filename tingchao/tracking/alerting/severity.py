"""A story's severity is its rank among the last day's, so a day has tens of severe stories at any rate of posts."""

import math
from dataclasses import dataclass, field
from operator import itemgetter

from tingchao.core.changes import Severity
from tingchao.tracking.clock import DAY
from tingchao.tracking.topic import Topic

LEADING_STORIES = 20
LEAST_VOLUME = 10
HIGH_FACTOR = 3
_FIRST_LEADERS = 6  # before a whole day has been seen, the places open up with time
_KEPT = 4 * LEADING_STORIES


@dataclass
class Ranking:
    peaks: dict[int, tuple[float, float]] = field(
        default_factory=dict
    )  # each story's highest volume and when, in order
    since: float | None = None
    rated_at: float | None = None

    def rate(self, topic: Topic, now: float) -> Severity:
        """Volume is the count of posts, halved for every twelve hours of their age."""
        if self.since is None or abs(now - (self.rated_at or now)) >= DAY:  # after such a gap, it is a first day again
            self.since = now
        self.rated_at = now
        volume = topic.volume
        if volume < LEAST_VOLUME:
            return "low"
        others = [peak for story, (peak, at) in self.peaks.items() if abs(now - at) < DAY and story != topic.story]
        own, own_at = self.peaks.get(topic.story, (0, now))
        if (volume > own or abs(now - own_at) >= DAY) and (len(others) < _KEPT or volume > others[-1]):
            self.peaks[topic.story] = volume, now
            recent = [pair for pair in self.peaks.items() if abs(now - pair[1][1]) < DAY]
            self.peaks = dict(sorted(recent, key=itemgetter(1), reverse=True)[:_KEPT])
        places = max(math.ceil(LEADING_STORIES * min((now - self.since) / DAY, 1)), _FIRST_LEADERS)
        bar = others[places - 1] if len(others) >= places else LEAST_VOLUME
        return "high" if volume >= HIGH_FACTOR * bar else "medium" if volume >= bar else "low"
