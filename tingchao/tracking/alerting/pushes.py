"""Decides when a story has earned a message: its first, one for each major development, and its escalations."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from tingchao.core.changes import SEVERITIES, Severity
from tingchao.core.time import MINUTE
from tingchao.tracking.alerting.bar import Bar
from tingchao.tracking.alerting.memory import STORY, LastMessage
from tingchao.tracking.alerting.novelty import says_something_new
from tingchao.tracking.alerting.pace import Burst, Growth
from tingchao.tracking.parameters import HOSTILITY, PUSHES, SURGES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Topic

_HIGH = SEVERITIES.index("high")


class Push(NamedTuple):
    cause: Literal["first", "development", "escalation", "wave"]
    severity: Severity
    topic: Topic  # whose posts are the evidence
    counted: Sequence[Topic]  # whose growth earned it: that topic, or its whole story
    growth: Growth


@dataclass
class Pushes:
    bar: Bar = field(default_factory=Bar)

    def start(self, topic: Topic) -> None:
        """For a topic that has just been listed."""
        topic.alerts.burst, topic.alerts.unmarked_share = Burst(), topic.unmarked_share
        for member in topic.held:
            topic.alerts.burst.add(member.time, (1, 1))

    def count(self, topic: Topic, time: float, posts: int = 1) -> None:
        memory = topic.alerts
        memory.burst = memory.burst or Burst()
        memory.burst.add(time, (posts, posts))
        memory.review_in -= posts

    def rate(self, topic: Topic, now: float) -> Severity:
        """By the topic's own pace."""
        self._keep_bar_current(now)
        growth = _growth(topic, topic, now)
        return self._severity(growth.pace, growth.volume)

    def review(self, topic: Topic, registry: TopicRegistry, *, is_shared_anew: bool = False) -> Push | None:
        """The message that is due for this topic's story, if any. It is taken as sent.

        `is_shared_anew` says that the topic's engagement has surged.
        """
        now, story = registry.now, registry.story_of(topic)
        topic.alerts.unmarked_share = topic.unmarked_share
        topic.alerts.review_in = int(PUSHES.review_share * topic.counts[0]) + len(story) // PUSHES.topics_for_a_post
        if topic.is_muted:
            return None
        self._keep_bar_current(now)
        push = self._due(topic, story, now, is_shared_anew=is_shared_anew)
        if push and self._has_room(push) and now != self.bar.set_at:  # a young stream's bar can rise within the minute
            self.bar.renew(now)
            push = self._due(topic, story, now, is_shared_anew=is_shared_anew)
        if not push or not self._has_room(push):
            return None
        volume = sum(other.volume_at(now) for other in story)
        push.topic.alerts.told[STORY] = LastMessage(SEVERITIES.index(push.severity), now, volume)
        if push.cause == "first" and topic.story in self.bar.peaks:
            self.bar.peaks[push.topic.id] = self.bar.peaks.pop(topic.story)
        self.bar.spend(now)
        return push

    def escalate(self, story: list[Topic], now: float) -> Severity:
        """For a story that has turned hostile: one step above what it was told at. Any but `low` is taken as sent."""
        self._keep_bar_current(now)
        pace = sum(_growth(topic, topic, now).pace for topic in story)
        is_known = any(topic.alerts.was_pushed for topic in story)
        if "medium" not in self.bar.open_to or (
            not is_known and self.bar.severity(pace / HOSTILITY.least_pace) == "low"
        ):
            return "low"
        self.bar.spend(now)
        return "high" if is_known else "medium"

    def _due(self, topic: Topic, story: list[Topic], now: float, *, is_shared_anew: bool) -> Push | None:
        live = [other for other in story if not other.is_muted and not other.has_ended] or [topic]
        parts = [_growth(other, topic, now) for other in live]
        whole = Growth(*map(sum, zip(*parts, strict=True))) if len(parts) > 1 else parts[0]
        if whole.volume < PUSHES.least_volume and not is_shared_anew:
            return None
        fastest, _, place = max((part.pace, part.fast, place) for place, part in enumerate(parts))
        leader, pace = live[place], fastest + PUSHES.other_topics * (whole.pace - fastest)
        pushed, severity = [other for other in story if other.alerts.was_pushed], self._severity(pace, whole.volume)
        if not pushed:
            self.bar.note(topic.story, pace, now)
            return Push("first", severity, leader, live, whole) if severity != "low" else None
        if push := self._news_of(topic, pushed, story, whole, now, is_shared_anew=is_shared_anew):
            return push
        if severity == "high" and _may_escalate(leader, pushed, whole, now):
            return Push("escalation", severity, leader, live, whole)
        return None

    def _news_of(
        self, topic: Topic, pushed: list[Topic], story: list[Topic], whole: Growth, now: float, *, is_shared_anew: bool
    ) -> Push | None:
        """Of one topic in a story that is known."""
        own = _growth(topic, topic, now)
        pace, severity = own.pace, self._severity(own.pace, own.volume)
        if topic.alerts.was_pushed:
            self.bar.note(topic.id, pace, now)
            is_rested = all(now - other.alerts.told[STORY].at >= PUSHES.new_wave_after for other in pushed)
            if is_rested and is_shared_anew and severity == "low":
                severity = "medium"
            is_wave = is_rested and severity != "low" and is_surging(topic, now)
            return Push("wave", severity, topic, [topic], own) if is_wave else None
        if own.volume < PUSHES.development_volume or pace < PUSHES.development_share * whole.pace:
            return None
        self.bar.note(topic.id, pace, now)
        if severity == "low" and own.volume > sum(other.volume_at(now) for other in pushed):
            severity = "low" if self.bar.severity(pace / PUSHES.takeover) == "low" else "medium"
        if severity not in self.bar.open_to:
            return None
        if says_something_new(topic, pushed, story):
            return Push("development", severity, topic, [topic], own)
        self.bar.peaks.pop(topic.id, None)  # repeats must not raise the bar for other stories
        topic.alerts.review_in = int(PUSHES.repeat_review_share * own.fast)
        return None

    def _has_room(self, push: Push) -> bool:
        """An escalation tells of what is known, so it takes nothing that is kept for `high` news."""
        return ("medium" if push.cause == "escalation" else push.severity) in self.bar.open_to

    def _severity(self, pace: float, volume: float) -> Severity:
        severity = self.bar.severity(pace) if volume >= PUSHES.least_volume else "low"
        return "medium" if severity == "high" and volume < PUSHES.high_volume else severity

    def _keep_bar_current(self, now: float) -> None:
        if abs(now - self.bar.set_at) >= MINUTE or not self.bar.medium:
            self.bar.renew(now)


def is_surging(topic: Topic, now: float) -> bool:
    pulse = topic.alerts.pulse
    return bool(pulse and pulse.surged_at and abs(now - pulse.surged_at) < SURGES.quiet_after)


def _growth(topic: Topic, posted_in: Topic, now: float) -> Growth:
    """The burst is read at the newest post of `posted_in`, since a crawler may bring that some time after it.

    Adverts and stuffed posts make a story no faster.
    """
    burst, newest = topic.alerts.burst, posted_in.alerts.burst
    is_recent = newest and abs(now - newest.at) < SURGES.late
    minutes = burst.counts_at(newest.at) if burst and newest and is_recent else (0.0, 0.0)
    share = topic.alerts.unmarked_share
    return Growth(*(share * count for count in (*minutes, *topic.counts_at(now))))


def _may_escalate(leader: Topic, pushed: list[Topic], whole: Growth, now: float) -> bool:
    """A story that has been `high` is so again only for a later development."""
    told = [topic.alerts.told[STORY] for topic in pushed]
    if highs := [last.at for last in told if last.level == _HIGH]:
        is_later = leader.alerts.was_pushed and leader.alerts.told[STORY].at > max(highs)
        if not is_later or now - max(highs) < PUSHES.new_wave_after:
            return False
    return whole.volume >= PUSHES.escalating_growth * max(last.volume for last in told)
