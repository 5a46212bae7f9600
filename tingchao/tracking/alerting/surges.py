"""Finds the known topics that leave their own baseline."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from tingchao.tracking.alerting.memory import TopicBaselines
from tingchao.tracking.alerting.reasons import Reason, reason
from tingchao.tracking.parameters import SURGES
from tingchao.tracking.topic import Topic


class Surge(NamedTuple):
    why: Reason
    is_of_engagement: bool


@dataclass
class Surges:
    period: int = 0
    posts: int = 0  # in the whole stream, this period
    engagement: int = 0

    def advance(self, now: float, topics: Iterable[Topic]) -> None:
        """A period without any post is skipped: a crawler's pause says nothing of a topic."""
        if int(now // SURGES.period) == self.period:
            return
        for pulse in (topic.alerts.pulse for topic in topics if self.posts):
            if pulse:
                pulse.posts.close(self.posts, pulse.periods)
                pulse.engagement.close(self.engagement, pulse.periods)
                pulse.periods += 1
        self.period, self.posts, self.engagement = int(now // SURGES.period), 0, 0

    def count(self, topic: Topic | None, posts: int, engagement: int) -> None:
        self.posts += posts
        self.engagement += engagement
        if topic and topic.is_listed:
            pulse = topic.alerts.pulse = topic.alerts.pulse or TopicBaselines()
            pulse.posts.current += posts
            pulse.engagement.current += engagement

    def check(self, topic: Topic, now: float, min_authors: int) -> Surge | None:
        """The topic's surge, the first time that it shows."""
        pulse = topic.alerts.pulse
        if (
            not pulse
            or pulse.periods < SURGES.known_periods
            or (pulse.surged_at and abs(now - pulse.surged_at) < SURGES.quiet_after)
        ):
            return None
        if pulse.posts.is_exceeded(self.posts, least=SURGES.least_posts, factor=SURGES.posts_factor):
            if len({m.author for m in topic.recent[-pulse.posts.current :]}) < min(SURGES.least_authors, min_authors):
                return None
            key, baseline, whole = "posts_surge", pulse.posts, self.posts
        elif self.engagement * SURGES.engagement_share <= pulse.engagement.current and pulse.engagement.is_exceeded(
            self.engagement, least=SURGES.least_engagement, factor=SURGES.engagement_factor
        ):
            key, baseline, whole = "engagement_surge", pulse.engagement, self.engagement
        else:
            return None
        pulse.surged_at = now
        expected = baseline.expected(whole)
        why = reason(key, now=f"{baseline.current:,}", expected=f"{expected:,.0f}" if expected >= 1 else "0–1")
        return Surge(why, baseline is pulse.engagement)
