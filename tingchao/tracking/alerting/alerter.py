"""Raises alerts as posts arrive, and passes those that are worth a message to the outbox."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import msgspec

from tingchao.core.changes import NO_TOPIC, SEVERITIES, Alert, AlertKind
from tingchao.core.entries import HealthSample, Loss
from tingchao.core.watch import Watch, topic_relevance
from tingchao.tracking.alerting.evidence import alert_on, growth_in_words, size_in_words
from tingchao.tracking.alerting.health import Health
from tingchao.tracking.alerting.memory import STORY, LastMessage
from tingchao.tracking.alerting.pushes import Push, Pushes, is_surging
from tingchao.tracking.alerting.reasons import reason
from tingchao.tracking.alerting.surges import Surges
from tingchao.tracking.parameters import MESSAGES, PUSHES, SURGES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Member, Topic


@dataclass
class Alerter:
    watches: dict[str, Watch] = field(default_factory=dict)
    surges: Surges = field(default_factory=Surges)
    pushes: Pushes = field(default_factory=Pushes)
    health: Health = field(default_factory=Health)

    def post_arrived(self, post: Member, engagement: int, topic: Topic | None, registry: TopicRegistry) -> None:
        self.surges.advance(registry.now, registry.topics.values())
        if registry.now - post.time < SURGES.late:  # a backlog that comes at once is no surge
            self.surges.count(topic, 1, engagement)
        self.pushes.bar.rhythm.count(registry.now)
        if topic and topic.is_listed:
            self.pushes.count(topic, min(post.time, registry.now))
        if not registry.is_history:  # a silence that this post ends is over, so it is stored and not pushed
            registry.changes.alerts += self.health.observe_post(registry.now)

    def post_settled(
        self, post: Member, serial: int, topic: Topic | None, registry: TopicRegistry, *, is_checked: bool
    ) -> None:
        """After the post's topic has been promoted or revived, if it was due.

        `serial` is the post's reserved id. `is_checked` says that it has been through `post_passed` while it waited.
        """
        if topic and topic.alerts.hits and not _is_stale(post.time, registry):
            topic.alerts.forget_stale()
        for watch in self.matched_by(post):
            self._watched_post(watch, post, serial, topic, registry, is_checked=is_checked)
        if topic and topic.is_listed and not topic.has_ended:
            self._check_watches(topic, post.time, registry)
            self._check_surge(topic, post.time, registry)
            self._check_growth(topic, post.time, registry)

    def post_passed(
        self, post: Member, serial: int, topic: Topic | None, registry: TopicRegistry, held: Sequence[Member] | None
    ) -> None:
        """For a post from another time. It is not remembered, or it would silence a current one on its subject.

        `held` are the early posts before it that match a watch, or None if it is a late one, which is not told.
        """
        for watch in self.matched_by(post):
            alike = (other for other in held or () if watch in self.matched_by(other) and _reads_like(post, other))
            if not (topic and topic.alerts.has_told(watch.name)) and not any(alike):
                alert = _alert_on_post(watch, post, serial, topic, min(post.time, registry.received_at or math.inf))
                registry.changes.alerts.append(alert)
                if held is not None and not (topic and topic.is_muted):
                    registry.changes.messages.append(alert)

    def topic_born(self, topic: Topic, at: float, registry: TopicRegistry, *, is_news: bool) -> None:
        """One that is no news is mostly more of a known topic. It is still told if it grows fast."""
        self.pushes.start(topic)
        if is_news:
            why = size_in_words("split" if topic.parent else "new", topic, registry.now)
            alert = alert_on(topic, at, registry.now, f"emerging-{topic.id}", "emerging", "low", why)
            self._raise(alert, topic, registry)
        self.surges.count(topic, 0, 0)
        self._check_watches(topic, at, registry)

    def engagement_rose(self, gains: dict[int, int], registry: TopicRegistry) -> None:
        for topic_id, gain in gains.items():
            self.surges.count(registry.topics.get(topic_id), 0, gain)
        for topic in filter(None, map(registry.topics.get, gains)):
            self._check_surge(topic, registry.now, registry)

    def set_watch(self, name: str, watch: Watch | None, registry: TopicRegistry) -> None:
        """Nothing of an earlier watch of that name carries over."""
        self.watches.pop(name, None)
        self.watches |= {name: watch} if watch else {}
        registry.changes.watches[name] = msgspec.json.encode(watch).decode() if watch else ""
        for topic in registry.topics.values():
            topic.alerts.hits.pop(name, None)
            topic.alerts.told.pop(name, None)
            for member in topic.held:
                (member.relevance or {}).pop(name, None)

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
            elif is_unheard_of and severity == "low" and not topic.is_muted:
                topic.alerts.told[STORY] = LastMessage(0, alert.at, topic.volume)
                registry.changes.messages.append(alert)
        registry.changes.alerts.append(alert)

    def _check_growth(self, topic: Topic, at: float, registry: TopicRegistry) -> None:
        if topic.alerts.review_in <= 0 and (push := self.pushes.review(topic, registry)):
            _queue_push(push, at, registry)

    def _check_watches(self, topic: Topic, at: float, registry: TopicRegistry) -> None:
        for watch in self.watches.values():
            if watch.on_posts or watch.name in topic.alerts.hits:
                continue
            scored = (member.relevance for member in topic.held if member.relevance)
            relevance = topic_relevance(scores[watch.name] for scores in scored if watch.name in scores)
            if relevance >= watch.threshold:
                topic.alerts.hits[watch.name] = 1
                why = reason("watched_topic", posts=topic.size, watch=watch.name, relevance=f"{relevance:.2f}")
                alert_id = f"watch-{watch.name}-{topic.id}-{topic.touched_number}"
                alert = alert_on(topic, at, registry.now, alert_id, "watch", watch.severity, why)
                registry.changes.alerts.append(alert := replace(alert, watch=watch.name))
                _queue_watched(alert, topic, registry)

    def matched_by(self, post: Member) -> list[Watch]:
        if not post.relevance:
            return []
        return [w for w in self.watches.values() if w.on_posts and post.relevance.get(w.name, 0) >= w.threshold]

    def _watched_post(
        self, watch: Watch, post: Member, serial: int, topic: Topic | None, registry: TopicRegistry, *, is_checked: bool
    ) -> None:
        """The first match in a group is told, and the tenth, as an escalation."""
        hits = topic.alerts.hits.get(watch.name, 0) + 1 if topic else 1
        if topic:
            topic.alerts.hits[watch.name] = hits
        if hits == 1 and not is_checked:
            alert = _alert_on_post(watch, post, serial, topic, post.time)
        elif topic and hits == MESSAGES.spreading_hits:
            why = reason("watched_spread", hits=hits, watch=watch.name)
            alert_id = f"watch-{watch.name}-many-{serial}"
            alert = replace(alert_on(topic, post.time, registry.now, alert_id, "watch", "high", why), watch=watch.name)
        else:
            return
        registry.changes.alerts.append(alert)
        _queue_watched(alert, topic, registry)


def _alert_on_post(watch: Watch, post: Member, serial: int, topic: Topic | None, at: float) -> Alert:
    alert_id = f"watch-{watch.name}-post-{serial}"
    why = reason("watched_post", watch=watch.name, relevance=f"{(post.relevance or {})[watch.name]:.2f}")
    alert = Alert(
        alert_id, "watch", at, watch.severity, *why, topic.id if topic else NO_TOPIC, [post.id], post.id, 1, 1
    )
    return replace(alert, watch=watch.name)


def _reads_like(post: Member, other: Member) -> bool:
    pairs, others = set(pairwise(post.text)), set(pairwise(other.text))
    return len(pairs & others) >= MESSAGES.held_overlap * min(len(pairs), len(others))


def _is_stale(time: float, registry: TopicRegistry) -> bool:
    return registry.received_at - time >= MESSAGES.stale_after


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


def _queue_watched(alert: Alert, topic: Topic | None, registry: TopicRegistry) -> None:
    """Sends a watch's alert to the outbox if it is its first on that story, or an escalation."""
    if topic is None:
        registry.changes.messages.append(alert)
        return
    if topic.is_muted:
        return
    related = registry.story_of(topic)
    known = [other.alerts.told[alert.watch] for other in related if alert.watch in other.alerts.told]
    is_stale = _is_stale(alert.dated or alert.at, registry)
    known = [told for told in known if is_stale or not told.is_stale]
    told = max(known, key=lambda told: (told.level, told.at, told.volume), default=None)
    level = SEVERITIES.index(alert.severity)
    if told is None or _escalates(alert, level, topic.volume, told):
        told = LastMessage(level, alert.at, topic.volume, is_stale)
        registry.changes.messages.append(alert)
    topic.alerts.told[alert.watch] = told


def _escalates(alert: Alert, level: int, volume: float, told: LastMessage) -> bool:
    if alert.posts >= MESSAGES.spreading_hits and told.volume < MESSAGES.spreading_hits / 2:
        return True  # one post has become many
    return level > told.level and (told.level == 0 or volume >= PUSHES.escalating_growth * told.volume)
