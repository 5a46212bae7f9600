"""A story's severity is its rank among the last day's, so a day has tens of severe stories at any rate of posts."""

import math
from dataclasses import dataclass, field

from tingchao.changes import Severity
from tingchao.tracking.clock import DAY
from tingchao.tracking.topic import Topic

LEADING_STORIES = 22
LEAST_VOLUME = 10
HIGH_FACTOR = 3
_FIRST_LEADERS = 6  # before a whole day has been seen, the places open up with time
_KEPT = 4 * LEADING_STORIES


@dataclass
class Ranking:
    peaks: dict[int, tuple[float, float]] = field(default_factory=dict)  # each story's highest volume, and when
    since: float | None = None

    def rate(self, topic: Topic, now: float) -> Severity:
        """Volume is the count of posts, halved for every twelve hours of their age."""
        self.since = now if self.since is None else min(self.since, now)
        volume = topic.volume
        if volume < LEAST_VOLUME:
            return "low"
        recent = [(peak, story) for story, peak in self.peaks.items() if abs(now - peak[1]) < DAY]
        self.peaks = {story: peak for peak, story in sorted(recent, reverse=True)[:_KEPT]}
        others = [peak for story, (peak, _) in self.peaks.items() if story != topic.story]
        if volume > self.peaks.get(topic.story, (0, 0))[0]:
            self.peaks[topic.story] = volume, now
        places = max(math.ceil(LEADING_STORIES * min((now - self.since) / DAY, 1)), _FIRST_LEADERS)
        bar = others[places - 1] if len(others) >= places else LEAST_VOLUME
        return "high" if volume >= HIGH_FACTOR * bar else "medium" if volume >= bar else "low"
