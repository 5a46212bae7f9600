"""The stream as a whole: how far it reaches, and how much came when."""

from collections import defaultdict
from datetime import datetime

from tingchao.core.timeline import Timeline
from tingchao.storage.read.periods import Period
from tingchao.storage.store import TALLIES, Store

IN_PERIOD = "{0} >= toDateTime({{since:UInt32}}) AND {0} < toDateTime({{until:UInt32}})"
BUCKET_IN_PERIOD = IN_PERIOD.format("start")
POST_IN_PERIOD = IN_PERIOD.format("created_at")

_POSITION = "intDiv(toUnixTimestamp(start) - {origin:Int64}, {step:Int64})"


def bounds(period: Period) -> dict[str, int]:
    return {"since": max(period.since, 0), "until": period.until}


def first_birth(store: Store) -> datetime | None:
    """Before it, the board is empty. The first post is no guide: it may be a pinned one, months older."""
    return store.rows("SELECT minOrNull(at) AS at FROM lineage")[0]["at"]  # type: ignore[no-any-return]


def last_bucket(store: Store, until: int) -> datetime | None:
    query = """SELECT toStartOfFiveMinutes(created_at) AS start FROM post_texts
        WHERE created_at < toDateTime({until:UInt32}) ORDER BY created_at DESC LIMIT 1"""
    return next((row["start"] for row in store.rows(query, until=until)), None)


def posts_in(store: Store, period: Period) -> int:
    query = f"SELECT sum(b.posts) AS total FROM traffic AS b WHERE {BUCKET_IN_PERIOD}"
    return int(store.rows(query, **bounds(period))[0]["total"])


def traffic(store: Store, timeline: Timeline, period: Period) -> list[int]:
    """All posts of the period, for each step."""
    query = f"""SELECT {_POSITION} AS position, sum(b.posts) AS total FROM traffic AS b
        WHERE {BUCKET_IN_PERIOD} GROUP BY position"""
    rows = store.rows(query, origin=timeline.origin, step=timeline.step, **bounds(period))
    totals = {row["position"]: row["total"] for row in rows}
    return [totals.get(position, 0) for position in range(timeline.length)]


def curves(store: Store, topic_ids: list[int], timeline: Timeline, period: Period) -> dict[int, list[int]]:
    """Each topic's posts of the period, for each step."""
    query = f"""SELECT topic, {_POSITION} AS position, sum(b.posts) AS total FROM {TALLIES} AS b
        WHERE is_listed AND {BUCKET_IN_PERIOD} AND topic IN {{ids:Array(UInt64)}} GROUP BY topic, position"""
    found: defaultdict[int, dict[int, int]] = defaultdict(dict)
    if topic_ids:
        for row in store.rows(query, ids=topic_ids, origin=timeline.origin, step=timeline.step, **bounds(period)):
            found[row["topic"]][row["position"]] = row["total"]
    return {topic: [found[topic].get(position, 0) for position in range(timeline.length)] for topic in topic_ids}
