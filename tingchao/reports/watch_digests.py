"""What each watch had in a period, for the briefing."""

from dataclasses import dataclass
from datetime import UTC, datetime

from tingchao.core.changes import SEVERITIES
from tingchao.core.timeline import Timeline
from tingchao.core.watch import Watch
from tingchao.reports.hits import shown_match
from tingchao.reports.matching import Matcher
from tingchao.storage.read import posts, topics
from tingchao.storage.read.periods import Period
from tingchao.storage.read.queries import Reader, Selection
from tingchao.storage.read.volume import Tally, volume_of
from tingchao.storage.read.watches import stored_watches
from tingchao.storage.store import Row, Store

_SHOWN = 4  # alerts


@dataclass(frozen=True)
class WatchDigest:
    name: str
    tally: Tally
    posts_before: int
    curve: list[int]
    alerts: int
    leading: list[Row]  # alerts, each with its topic's `label`, and a `match`: a post and its excerpt, or None


def watch_digests(store: Store, matcher: Matcher, period: Period, timeline: Timeline) -> list[WatchDigest]:
    """Those with the most alerts first. Muted topics' alerts are left out."""
    if not (watches := stored_watches(store)):
        return []
    since, until = (datetime.fromtimestamp(edge, UTC) for edge in (period.since, period.until))
    alerts = [alert for alert in Reader(store).export("alerts", Selection(since, until)) if alert["watch"]]
    listed = topics.described(store, [alert["topic"] for alert in alerts if alert["topic"]])
    digests = []
    for watch in watches.values():
        found = [(alert, listed.get(alert["topic"], {})) for alert in alerts if alert["watch"] in watch.names]
        own = [alert | {"label": topic.get("label")} for alert, topic in found if not topic.get("muted")]
        volume = volume_of(store, matcher.scope(watch, period.doubled), period.doubled)
        inside = volume.within(period)
        curve, before = [step.posts for step in inside.steps(timeline)], volume.total.posts - inside.total.posts
        digests.append(WatchDigest(watch.name, inside.total, before, curve, len(own), _leading(store, watch, own)))
    return sorted(digests, key=lambda digest: (-digest.alerts, -digest.tally.posts))


def _leading(store: Store, watch: Watch, alerts: list[Row]) -> list[Row]:
    """The gravest, and of those the largest and the latest, one for each topic. In the order of time."""
    ranked = sorted(alerts, key=lambda alert: (SEVERITIES.index(alert["severity"]), alert["posts"], alert["at"]))
    distinct = {alert["label"] or alert["id"]: rank for rank, alert in enumerate(ranked)}
    chosen = sorted((ranked[rank] for rank in sorted(distinct.values())[-_SHOWN:]), key=lambda alert: alert["at"])
    found = posts.by_id(store, [post for alert in chosen for post in alert["post_ids"]])
    quotable = {key: post for key, post in found.items() if not post["mark"]}
    return [
        alert | {"match": shown_match(watch, [quotable[post] for post in alert["post_ids"] if post in quotable])}
        for alert in chosen
    ]
