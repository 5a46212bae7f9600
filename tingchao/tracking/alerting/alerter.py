"""Raises alerts as posts arrive, and passes those that are worth a message to the outbox."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from tingchao.core.changes import Alert, AlertKind
from tingchao.core.entries import HealthSample, Loss
from tingchao.tracking.alerting.evidence import alert_on, alert_on_turn, growth_in_words, size_in_words
from tingchao.tracking.alerting.health import Health
from tingchao.tracking.alerting.memory import STORY, LastMessage
from tingchao.tracking.alerting.mood import hostile_turn
from tingchao.tracking.alerting.pushes import Push, Pushes, is_surging
from tingchao.tracking.alerting.surges import Surges
from tingchao.tracking.alerting.watching import Watching
from tingchao.tracking.parameters import HOSTILITY, SURGES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Member, Topic


@dataclass
class Alerter:
    watching: Watching = field(default_factory=Watching)
    surges: Surges = field(default_factory=Surges)
    pushes: Pushes = field(default_factory=Pushes)
    health: Health = field(default_factory=Health)

    def post_arrived(self, post: Member, engagement: int, topic: Topic | None, registry: TopicRegistry) -> None:
        now, listed = registry.now, topic if topic and topic.born_at is not None else None
        self.surges.advance(now, registry.topics.values())
        if now - post.time < SURGES.late and not post.is_marked:  # a backlog that comes at once is no surge
            self.surges.count(listed, 1, engagement)
        self.pushes.bar.rhythm.count(now)
        if listed:
            time = post.time if post.time < now else now
            self.pushes.count(listed, time)
            if post.tone and not post.is_marked:
                listed.alerts.note_tone(time, post.tone)
        if not registry.is_history:  # a silence that this post ends is over, so it is stored and not pushed
            registry.changes.alerts += self.health.observe_post(now)

    def post_settled(
        self, post: Member, serial: int, topic: Topic | None, registry: TopicRegistry, *, is_checked: bool
    ) -> None:
        """After the post's topic has been promoted or revived, if it was due."""
        if self.watching.watches:
            self.watching.post_settled(post, serial, topic, registry, is_checked=is_checked)
        if topic and topic.born_at is not None and topic.ended_at is None:
            self._check_surge(topic, post.time, registry)
            if topic.alerts.review_in <= 0:
                self._check_growth(topic, post.time, registry)

    def topic_born(self, topic: Topic, at: float, registry: TopicRegistry, *, is_news: bool) -> None:
        """One that is no news is mostly more of a known topic. It is still told if it grows fast."""
        self.pushes.start(topic)
        for member in topic.quotable:
            if member.tone:
                topic.alerts.note_tone(member.time, member.tone)
        if is_news:
            why = size_in_words("split" if topic.parent else "new", topic, registry.now)
            alert = alert_on(topic, at, registry.now, f"emerging-{topic.id}", "emerging", "low", why)
            self._raise(alert, topic, registry)
        self.surges.count(topic, 0, 0)
        self.watching.check_topic(topic, at, registry)

    def engagement_rose(self, gains: dict[int, int], registry: TopicRegistry) -> None:
        for topic_id, gain in gains.items():
            self.surges.count(registry.topics.get(topic_id), 0, gain)
        for topic in filter(None, map(registry.topics.get, gains)):
            self._check_surge(topic, registry.now, registry)

    def time_passed(self, registry: TopicRegistry) -> None:
        self.surges.advance(registry.now, registry.topics.values())
        _raise_troubles(self.health.check_silence(registry.now), registry)

    def health_sampled(self, sample: HealthSample, registry: TopicRegistry) -> None:
        _raise_troubles(self.health.check_sample(sample, registry.now or sample.wall_time), registry)

    def messages_lost(self, loss: Loss, registry: TopicRegistry) -> None:
        _raise_troubles([self.health.report_loss(loss, registry.now or loss.wall_time)], registry)

    def _check_surge(self, topic: Topic, at: float, registry: TopicRegistry) -> None:
        if surge := self.surges.check(topic, registry.now, registry.min_authors):
            alert = alert_on(topic, at, registry.now, f"surge-{topic.id}-{registry.now:.0f}", "surge", "low", surge.why)
            alert = replace(alert, dated=None)  # a recount is news, however old the posts
            self._raise(alert, topic, registry, is_shared_anew=surge.is_of_engagement)

    def _raise(self, alert: Alert, topic: Topic, registry: TopicRegistry, *, is_shared_anew: bool = False) -> None:
        """Rates and stores an alert. It is the message, if one is due for it alone or if its story has had none."""
        severity = self.pushes.rate(topic, registry.now)
        push = self.pushes.review(topic, registry, is_shared_anew=is_shared_anew)
        if push and push.cause in ("first", "wave") and len(push.counted) == 1:
            registry.changes.messages.append(alert := replace(alert, severity=push.severity))
        else:
            alert = replace(alert, severity=severity)
            is_unheard_of = not any(STORY in other.alerts.told for other in registry.story_of(topic))
            if push:
                _queue_push(push, alert.at, registry)
            elif is_unheard_of and severity == "low" and not topic.is_muted and "promotional" not in alert.marks:
                topic.alerts.told[STORY] = LastMessage(0, alert.at, topic.volume)
                registry.changes.messages.append(alert)
        registry.changes.alerts.append(alert)

    def _check_growth(self, topic: Topic, at: float, registry: TopicRegistry) -> None:
        if push := self.pushes.review(topic, registry):
            _queue_push(push, at, registry)
        self._check_mood(topic, at, registry)

    def _check_mood(self, topic: Topic, at: float, registry: TopicRegistry) -> None:
        mood = topic.alerts.mood
        if not mood or topic.is_muted or mood.counts[1] < HOSTILITY.least_share * mood.counts[0] or mood.counts[1] < 3:
            return  # the turn is told on a topic that has a part in it
        story = [other for other in registry.story_of(topic) if not other.is_muted]
        if turn := hostile_turn(filter(None, (other.alerts.mood for other in story)), registry.now):
            mood.told_at = registry.now
            alert = alert_on_turn(turn, topic, at, registry.now, self.pushes.escalate(story, registry.now))
            registry.changes.alerts.append(alert)
            if alert.severity != "low":
                registry.changes.messages.append(alert)


def _raise_troubles(alerts: Iterable[Alert], registry: TopicRegistry) -> None:
    for alert in alerts:
        registry.changes.alerts.append(alert)
        registry.changes.messages.append(alert)


def _queue_push(push: Push, at: float, registry: TopicRegistry) -> None:
    topic, now = push.topic, registry.now
    kind: AlertKind = "surge" if is_surging(topic, now) else "emerging"
    alert_id = f"{kind}-{topic.id}-{push.severity}-{now:.0f}"
    alert = alert_on(topic, at, now, alert_id, kind, push.severity, growth_in_words(push, now))
    registry.changes.messages.append(alert)
