"""Alerts and their evidence."""

from tingchao.changes import Alert
from tingchao.tracking.clock import DAY, HOUR, MINUTE
from tingchao.tracking.topic import Topic

EVIDENCE_POSTS = 20


def emerging_alert(topic: Topic, now: float) -> Alert:
    evidence = sorted((m for m in topic.held if m.time <= now), key=lambda member: member.time)[-EVIDENCE_POSTS:]
    latest = evidence[-1].time if evidence else now
    age = f", the latest {_in_words(now - latest)} ago" if now - latest >= 2 * HOUR else ""
    span = _in_words(latest - topic.first.time)
    origin = f"Split from topic {topic.parent}" if topic.parent else "New topic"
    return Alert(
        id=f"emerging-{topic.id}",
        kind="emerging",
        at=now,
        topic=topic.id,
        post_ids=[member.id for member in evidence],
        first_post=topic.first.id,
        posts=topic.size,
        authors=topic.authors,
        reason=f"{origin}: {topic.size} posts by {topic.authors} authors within {span}{age}",
    )


def _in_words(seconds: float) -> str:
    for unit, name in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if seconds >= 2 * unit:
            return f"{seconds / unit:.0f} {name}"
    return "2 minutes"
