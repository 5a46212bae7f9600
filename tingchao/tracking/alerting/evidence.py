"""An alert about a group of posts, with what a reader needs to judge it."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from tingchao.core.changes import Alert, AlertKind, Severity
from tingchao.core.time import HOUR
from tingchao.text.folding import body
from tingchao.tracking.alerting.mood import Turn
from tingchao.tracking.alerting.pushes import Push
from tingchao.tracking.alerting.reasons import Reason, duration, reason
from tingchao.tracking.parameters import MESSAGES
from tingchao.tracking.topic import Member, Topic


def alert_on(
    topic: Topic, at: float, now: float, alert_id: str, kind: AlertKind, severity: Severity, why: Reason
) -> Alert:
    """`at` is the time of what raised it: a post's own, or `now` for a refit or a recount."""
    shown = _evidence(topic, now)
    dated = shown[-1].time if shown else at
    alert = Alert(
        alert_id, kind, max(at, dated), severity, *why, topic.id, [member.id for member in shown], topic.first.id
    )
    return replace(alert, posts=topic.size, authors=topic.authors, marks=marks(topic), dated=dated)


def alert_on_turn(turn: Turn, topic: Topic, at: float, now: float, severity: Severity, watch: str = "") -> Alert:
    """Its evidence is the negative posts of that topic."""
    shares = {"share": f"{turn.share:.0%}", "usual": f"{turn.usual:.0%}", "posts": f"{turn.posts:,.0f}"}
    why = reason("watched_hostile", watch=watch, **shares) if watch else reason("hostile", **shares)
    alert = alert_on(topic, at, now, f"hostile-{watch or topic.story}-{now:.0f}", "hostile", severity, why)
    negative = {member.id for member in topic.held if member.tone == "negative"}
    return replace(alert, post_ids=[post for post in alert.post_ids if post in negative], watch=watch)


def size_in_words(key: str, topic: Topic, now: float) -> Reason:
    latest = _latest(topic, now)
    span = duration(latest - topic.first.time)
    return _dated(reason(key, parent=topic.parent, posts=topic.size, authors=topic.authors, span=span), latest, now)


def growth_in_words(push: Push, now: float) -> Reason:
    latest = _latest(push.topic, now)
    age, posts = latest - min(topic.first.time for topic in push.counted), sum(topic.size for topic in push.counted)
    rate = max(float(f"{push.growth.rate(age):.2g}"), 1)
    growth = reason("growth", rate=f"{rate:,.0f}", posts=f"{posts:,}", span=duration(age))
    if len(push.counted) > 1:
        growth = growth.then(reason("over_topics", topics=len(push.counted)))
    return _dated(reason(push.cause, growth=growth), latest, now)


def _latest(topic: Topic, now: float) -> float:
    return max((member.time for member in _evidence(topic, now)), default=now)


def _dated(said: Reason, latest: float, now: float) -> Reason:
    return said.then(reason("late", age=duration(now - latest))) if now - latest >= 2 * HOUR else said


def marks(topic: Topic) -> list[str]:
    """These are marked and never hidden: syndicated news and a busy newsroom look the same."""
    held = topic.held
    openings = Counter(filter(None, ("".join(islice(filter(str.isalpha, body(member.text)), 20)) for member in held)))
    loudest = Counter(member.author for member in held).most_common(3)
    found = {
        "copy-paste": sum(count for _, count in openings.most_common(2) if count >= 4) >= 0.7 * len(held),
        "promotional": topic.unmarked_share <= 0.5,
        "few-authors": sum(count for _, count in loudest) >= max(8, 0.6 * len(held)),
    }
    return [mark for mark, is_found in found.items() if is_found]


def _evidence(topic: Topic, now: float) -> list[Member]:
    return sorted((m for m in topic.held if m.time <= now), key=lambda member: member.time)[-MESSAGES.evidence_posts :]
