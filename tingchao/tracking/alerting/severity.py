"""A story's severity is its rank among the last day's, so a day has tens of severe stories at any rate of posts."""

import math
from dataclasses import dataclass, field
from operator import itemgetter

from tingchao.core.changes import Severity
from tingchao.core.time import DAY
from tingchao.tracking.parameters import MESSAGES
from tingchao.tracking.topic import Topic

_KEPT = 4 * MESSAGES.leading_stories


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
        if volume < MESSAGES.least_volume:
            return "low"
        others = [peak for story, (peak, at) in self.peaks.items() if abs(now - at) < DAY and story != topic.story]
        own, own_at = self.peaks.get(topic.story, (0, now))
        if (volume > own or abs(now - own_at) >= DAY) and (len(others) < _KEPT or volume > others[-1]):
            self.peaks[topic.story] = volume, now
            recent = [pair for pair in self.peaks.items() if abs(now - pair[1][1]) < DAY]
            self.peaks = dict(sorted(recent, key=itemgetter(1), reverse=True)[:_KEPT])
        places = max(math.ceil(MESSAGES.leading_stories * min((now - self.since) / DAY, 1)), MESSAGES.first_leaders)
        bar = others[places - 1] if len(others) >= places else MESSAGES.least_volume
        return "high" if volume >= MESSAGES.high_factor * bar else "medium" if volume >= bar else "low"
