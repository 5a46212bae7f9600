"""Alerts as an analyst sees them: with the outbox's escalations, their deliveries, and acknowledgements."""

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from datetime import datetime

from tingchao.storage.read.periods import IN_PERIOD, Period
from tingchao.storage.read.selection import FAMILY
from tingchao.storage.store import Row, Store, look_up

_ALERT = "id, kind, at, severity, reason, reason_zh, topic, post_ids, first_post, posts, authors, marks, watch"
_ACKNOWLEDGED = """(SELECT alert, max(a.at) AS at FROM acknowledgements AS a
    GROUP BY alert HAVING argMax(is_acknowledged, a.at))"""
_CONDITIONS = {
    "id": "id = {id:String}",
    "kind": "kind = {kind:String}",
    "topic": f"topic IN {FAMILY}",
    "story": "topic IN (SELECT id FROM descriptions WHERE story = {story:UInt64})",
    "watch": """(watch = {watch:String} OR watch IN (
        SELECT arrayJoin(JSONExtract(definition, 'former_names', 'Array(String)'))
        FROM watches WHERE name = {watch:String}))""",
    "notable": "(severity != 'low' OR kind != 'emerging')",
    "unacknowledged": f"id NOT IN (SELECT alert FROM {_ACKNOWLEDGED})",
    "unmuted": """ifNull(topic, 0) NOT IN (
        SELECT id FROM topic_edits WHERE muted AND id NOT IN (SELECT topic FROM merges)
        UNION ALL SELECT topic FROM merges WHERE survivor IN (SELECT id FROM topic_edits WHERE muted))""",
    "failed": "id IN (SELECT message FROM deliveries GROUP BY message, channel HAVING NOT max(is_sent))",
}


@dataclass(frozen=True)
class AlertFilter:
    id: str | None = None
    kind: str | None = None
    topic: int | None = None
    watch: str | None = None
    notable: bool = False  # leaves out the births of small topics
    unacknowledged: bool = False
    story: int | None = None  # a current id
    failed: bool = False  # a channel was tried, and has not taken it
    unmuted: bool = False


@dataclass(frozen=True)
class Handling:
    """What has become of an alert."""

    acknowledged_at: datetime | None = None
    deliveries: list[Row] = field(default_factory=list)  # a `channel`'s last attempt: `at`, `is_sent`, `error`


def history(store: Store, wanted: AlertFilter, period: Period | None, limit: int, offset: int = 0) -> list[Row]:
    """Newest first. `dated` and `is_replay` are the outbox's, and None for an alert that never entered it."""
    given = {name: value for name, value in asdict(wanted).items() if value not in (None, False)}
    where = " AND ".join([IN_PERIOD.format("at") if period else "1", *(_CONDITIONS[name] for name in given)])
    query = f"""SELECT * FROM (
            SELECT {_ALERT}, NULL AS dated, NULL AS is_replay FROM alerts
            UNION ALL SELECT {_ALERT}, dated, is_replay FROM messages
        ) WHERE {where}
        ORDER BY at DESC, id, dated NULLS LAST LIMIT 1 BY id LIMIT {{limit:UInt32}} OFFSET {{offset:UInt32}}"""
    return store.rows(query, limit=limit, offset=offset, **given, **(period.bounds if period else {}))


def handling(store: Store, alert_ids: list[str]) -> dict[str, Handling]:
    query = f"SELECT * FROM {_ACKNOWLEDGED} WHERE alert IN {{keys:Array(String)}}"
    acknowledged = {row["alert"]: row["at"] for row in look_up(store, query, alert_ids)}
    query = """SELECT * FROM deliveries WHERE message IN {keys:Array(String)}
        ORDER BY channel, is_sent DESC, at DESC LIMIT 1 BY message, channel"""
    deliveries: defaultdict[str, list[Row]] = defaultdict(list)
    for row in look_up(store, query, alert_ids):
        deliveries[row["message"]].append(row)
    return {alert: Handling(acknowledged.get(alert), deliveries[alert]) for alert in alert_ids}


def failing_channels(store: Store, channels: list[str]) -> list[Row]:
    """Those whose last attempt failed, each as its `channel`, and that attempt's `at` and `error`."""
    query = """SELECT * FROM (SELECT * FROM deliveries WHERE channel IN {channels:Array(String)}
        ORDER BY channel, at DESC LIMIT 1 BY channel) WHERE NOT is_sent"""
    return store.rows(query, channels=channels) if channels else []
