"""Raises the watches' alerts: at a hit, at each major development, and when volume or tone leaves its baseline."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import msgspec

from tingchao.core.changes import NO_TOPIC, SEVERITIES, Alert
from tingchao.core.entries import SetWatch
from tingchao.core.watch import Watch
from tingchao.models.relevance import topic_relevance
from tingchao.text.watch_rules import rules_of
from tingchao.tracking.alerting.evidence import alert_on, alert_on_turn
from tingchao.tracking.alerting.memory import LastMessage
from tingchao.tracking.alerting.mood import Mood, hostile_part, hostile_turn
from tingchao.tracking.alerting.novelty import has_new_hashtag, says_something_new
from tingchao.tracking.alerting.reasons import Reason, reason
from tingchao.tracking.alerting.watch_volume import WatchVolume
from tingchao.tracking.parameters import PUSHES, WATCHES
from tingchao.tracking.registry import TopicRegistry
from tingchao.tracking.topic import Member, Topic

_REPLYING = re.compile(r"[^，。！？,\s]{0,8}(?:回应|回复|道歉|致歉|声明|辟谣|澄清|否认|发文|发声|公告|官宣|宣布)")
_LOOK_EVERY = 5  # posts; a topic that only repeats its story is costly to test


class WatchMemory(msgspec.Struct, gc=False):
    volume: WatchVolume = msgspec.field(default_factory=WatchVolume)
    mood: Mood = msgspec.field(default_factory=Mood)


@dataclass
class Watching:
    watches: dict[str, Watch] = field(default_factory=dict)
    memories: dict[str, WatchMemory] = field(default_factory=dict)

    def set(self, entry: SetWatch, registry: TopicRegistry) -> None:
        """A changed or renamed watch does not tell again what it has told. Nothing of a removed one is left."""
        name, was = entry.name, entry.renames or entry.name
        before, memory = self.watches.pop(was, None), self.memories.pop(was, None)
        registry.changes.watches |= {was: "", name: msgspec.json.encode(entry.watch).decode() if entry.watch else ""}
        if entry.watch:
            is_alike = memory and before and rules_of(before) == rules_of(entry.watch)
            anew = WatchMemory(WatchVolume(since=registry.now or None, daily=entry.daily_posts))
            if memory and not is_alike:
                anew.volume.told_at, anew.volume.told_posts = memory.volume.told_at, memory.volume.told_posts
            self.watches[name], self.memories[name] = entry.watch, memory if memory and is_alike else anew
        by_watch: list[dict[str, Any] | None] = []
        for topic in registry.topics.values():
            by_watch += [topic.alerts.hits, topic.alerts.told, topic.alerts.untold, *(m.relevance for m in topic.held)]
        for kept in {id(kept): kept for kept in by_watch if kept}.values():  # posts share their scores
            _rename(kept, was, name if entry.watch else None)

    def post_settled(
        self, post: Member, serial: int, topic: Topic | None, registry: TopicRegistry, *, is_checked: bool
    ) -> None:
        """`serial` is the post's reserved id. `is_checked` says that it has been through `post_passed` as it waited."""
        if not (post.relevance and any(post.relevance.values())) and not (topic and topic.alerts.hits):
            return
        if topic and topic.alerts.hits and not _is_stale(post.time, registry):
            topic.alerts.forget_stale()
        for watch in self.matched_by(post):
            _on_post(watch, post, serial, topic, registry, is_checked=is_checked)
        if topic and not topic.has_ended:
            self.check_topic(topic, post.time, registry, post)
        if topic and not post.is_marked and not registry.is_history:
            for watch in self.watches.values():
                is_in_hit = watch.name in topic.alerts.hits and rules_of(watch).subjects and not watch.on_posts
                if is_in_hit or (post.relevance or {}).get(watch.name, 0) >= watch.threshold:
                    self._count(watch, post, topic, registry)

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

    def matched_by(self, post: Member) -> list[Watch]:
        """Of the watches on single posts."""
        if not post.relevance or post.is_marked:
            return []
        return [w for w in self.watches.values() if w.on_posts and post.relevance.get(w.name, 0) >= w.threshold]

    def check_topic(self, topic: Topic, at: float, registry: TopicRegistry, newest: Member | None = None) -> None:
        """A name is looked for in candidates too, since a few posts on a brand may never make a topic."""
        for watch in self.watches.values():
            if watch.on_posts or not (topic.is_listed or rules_of(watch).kind == "name"):
                continue
            if watch.name in topic.alerts.untold and topic.size >= topic.alerts.untold[watch.name]:
                _tell_development(watch, topic, at, registry)
            elif watch.name not in topic.alerts.hits and (not newest or (newest.relevance or {}).get(watch.name)):
                scored = (member.relevance or {} for member in topic.quotable)
                relevance = topic_relevance(watch, [scores[watch.name] for scores in scored if watch.name in scores])
                if relevance >= watch.threshold:
                    _on_topic(watch, topic, relevance, at, registry)

    def subject_hit(self, name: str, topic: Topic, relevance: float, registry: TopicRegistry) -> None:
        """Only for a topic that has had a post since the watch was set."""
        is_watched = any(name in (member.relevance or ()) for member in topic.held)
        if name in self.watches and is_watched and name not in topic.alerts.hits:
            _on_topic(self.watches[name], topic, relevance, topic.touched_at, registry)

    def _count(self, watch: Watch, post: Member, topic: Topic, registry: TopicRegistry) -> None:
        memory, now = self.memories.setdefault(watch.name, WatchMemory()), registry.now
        memory.volume.since = memory.volume.since or now
        memory.volume.add(now)
        if post.tone:
            memory.mood.add(now, post.tone)
        if topic.is_muted or not topic.is_listed:  # the alert needs a topic to show
            return
        if excess := memory.volume.excess(now):
            usual = reason("usual", usual=f"{excess.usual:,.0f}") if excess.usual >= 1 else reason("usually_none")
            why = reason("watched_volume", watch=watch.name, posts=f"{excess.posts:,}", hours=excess.hours).then(usual)
            alert = alert_on(topic, post.time, now, f"watch-{watch.name}-volume-{now:.0f}", "surge", "high", why)
            _publish(replace(alert, watch=watch.name), registry)
        if post.tone != "negative":
            return
        own = topic.alerts.mood if watch.name in topic.alerts.hits and not watch.on_posts else None
        is_news = own and not topic.alerts.is_told_hostile
        if turn := hostile_turn([memory.mood], now) or (own and is_news and hostile_part(own, memory.mood, now)):
            memory.mood.told_at, topic.alerts.is_told_hostile = now, True
            _publish(alert_on_turn(turn, topic, post.time, now, "high", watch.name), registry)


def _rename(kept: dict[str, Any], was: str, name: str | None) -> None:
    value = kept.pop(was, None)
    if name and was != name:
        kept.pop(name, None)
    if name and value is not None:
        kept[name] = value


def _publish(alert: Alert, registry: TopicRegistry) -> None:
    registry.changes.alerts.append(alert)
    registry.changes.messages.append(alert)


def _on_topic(watch: Watch, topic: Topic, relevance: float, at: float, registry: TopicRegistry) -> None:
    """The first in a story is told. Any other waits until it shows itself to be a development."""
    topic.alerts.hits[watch.name] = 1
    key = "watched_name" if rules_of(watch).kind == "name" else "watched_topic"
    alert = _alert_on_topic(
        watch, topic, at, registry, reason(key, posts=topic.size, watch=watch.name, relevance=f"{relevance:.2f}")
    )
    registry.changes.alerts.append(alert)
    if not (topic.is_listed and not _repeats(watch, topic, registry) and _queue(alert, topic, registry)):
        topic.alerts.untold[watch.name] = topic.size
        _tell_development(watch, topic, at, registry)


def _tell_development(watch: Watch, topic: Topic, at: float, registry: TopicRegistry) -> None:
    story, is_reply = registry.story_of(topic), _is_reply(watch, topic)
    if not any(watch.name in other.alerts.told for other in story):
        why = reason("watched_name", posts=topic.size, watch=watch.name)
        if (topic.is_listed or topic.authors >= WATCHES.candidate_posts) and not _repeats(watch, topic, registry):
            alert = _alert_on_topic(watch, topic, at, registry, why)
            if _queue(alert, topic, registry):
                del topic.alerts.untold[watch.name]
        return
    least = max(WATCHES.development_posts, WATCHES.development_share * sum(t.volume_at(registry.now) for t in story))
    told = [other for other in story if watch.name in other.alerts.hits and watch.name not in other.alerts.untold]
    topic.alerts.untold[watch.name] = topic.size + max(topic.size // _LOOK_EVERY, 1)
    if not topic.is_muted and (is_reply or topic.size >= least) and says_something_new(topic, told, story):
        del topic.alerts.untold[watch.name]
        why = reason("watched_reply" if is_reply else "watched_development", posts=topic.size, watch=watch.name)
        alert = _alert_on_topic(watch, topic, at, registry, why)
        _publish(replace(alert, id=f"{alert.id}-development"), registry)


def _repeats(watch: Watch, topic: Topic, registry: TopicRegistry) -> bool:
    """News begins as several small topics, which no story has joined yet. One without a hashtag of its own waits."""
    if rules_of(watch).kind != "name" or topic.size >= WATCHES.development_posts:
        return False
    told = [other for other in registry.topics.values() if watch.name in other.alerts.told and other is not topic]
    told = [other for other in told if registry.now - other.touched_at < WATCHES.stale_after]
    return bool(told) and not _is_reply(watch, topic) and not has_new_hashtag(topic, told)


def _is_reply(watch: Watch, topic: Topic) -> bool:
    if not (names := rules_of(watch).names):
        return False
    texts = [member.text for member in topic.quotable]
    replies = sum(bool((found := names.search(text)) and _REPLYING.match(text, found.end())) for text in texts)
    return replies >= max(WATCHES.reply_share * len(texts), 2)


def _alert_on_topic(watch: Watch, topic: Topic, at: float, registry: TopicRegistry, why: Reason) -> Alert:
    alert_id = f"watch-{watch.name}-{topic.id}-{topic.touched_number}"
    return replace(alert_on(topic, at, registry.now, alert_id, "watch", watch.severity, why), watch=watch.name)


def _on_post(
    watch: Watch, post: Member, serial: int, topic: Topic | None, registry: TopicRegistry, *, is_checked: bool
) -> None:
    """The first match in a group is told, and the tenth, as an escalation."""
    hits = topic.alerts.hits.get(watch.name, 0) + 1 if topic else 1
    if topic:
        topic.alerts.hits[watch.name] = hits
    if hits == 1 and not is_checked:
        alert = _alert_on_post(watch, post, serial, topic, post.time)
    elif topic and hits == WATCHES.spreading_hits:
        why = reason("watched_spread", hits=hits, watch=watch.name)
        alert_id = f"watch-{watch.name}-many-{serial}"
        alert = replace(alert_on(topic, post.time, registry.now, alert_id, "watch", "high", why), watch=watch.name)
    else:
        return
    registry.changes.alerts.append(alert)
    _queue(alert, topic, registry)


def _alert_on_post(watch: Watch, post: Member, serial: int, topic: Topic | None, at: float) -> Alert:
    alert_id = f"watch-{watch.name}-post-{serial}"
    why = reason("watched_post", watch=watch.name, relevance=f"{(post.relevance or {})[watch.name]:.2f}")
    alert = Alert(
        alert_id, "watch", at, watch.severity, *why, topic.id if topic else NO_TOPIC, [post.id], post.id, 1, 1
    )
    return replace(alert, watch=watch.name)


def _reads_like(post: Member, other: Member) -> bool:
    pairs, others = set(pairwise(post.text)), set(pairwise(other.text))
    return len(pairs & others) >= WATCHES.held_overlap * min(len(pairs), len(others))


def _is_stale(time: float, registry: TopicRegistry) -> bool:
    return registry.received_at - time >= WATCHES.stale_after


def _queue(alert: Alert, topic: Topic | None, registry: TopicRegistry) -> bool:
    """Sends a watch's alert to the outbox if it is its first on that story, or an escalation. Says whether it did."""
    if topic is None:
        registry.changes.messages.append(alert)
        return True
    if topic.is_muted:
        return False
    related = registry.story_of(topic)
    known = [other.alerts.told[alert.watch] for other in related if alert.watch in other.alerts.told]
    is_stale = _is_stale(alert.dated or alert.at, registry)
    known = [told for told in known if is_stale or not told.is_stale]
    told = max(known, key=lambda told: (told.level, told.at, told.volume), default=None)
    level = SEVERITIES.index(alert.severity)
    if told and not _escalates(alert, level, topic.volume, told):
        topic.alerts.told[alert.watch] = told
        return False
    topic.alerts.told[alert.watch] = LastMessage(level, alert.at, topic.volume, is_stale)
    registry.changes.messages.append(alert)
    return True


def _escalates(alert: Alert, level: int, volume: float, told: LastMessage) -> bool:
    if alert.posts >= WATCHES.spreading_hits and told.volume < WATCHES.spreading_hits / 2 and alert.severity == "high":
        return True  # one post has become many
    return level > told.level and (told.level == 0 or volume >= PUSHES.escalating_growth * told.volume)
