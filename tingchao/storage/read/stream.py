"""The stream as a whole: how far it reaches, and how much came when."""

from datetime import datetime

from tingchao.core.timeline import Timeline
from tingchao.storage.read.periods import BUCKET_IN_PERIOD, Period
from tingchao.storage.store import TALLIES, Row, Store, look_up

_POSITION = "intDiv(toUnixTimestamp(start) - {origin:Int64}, {step:Int64})"


def overview(store: Store) -> Row:
    """`posts`, the `first` bucket and the `last` that the clock has reached; `topics`, and posts `in_topics`."""
    return store.rows(
        """SELECT * FROM
        (SELECT sum(t.posts) AS posts, min(start) AS first,
            greatest(first, maxIf(start, start <= (SELECT argMax(clock, commit) FROM commits))) AS last
            FROM traffic AS t) a,
        (SELECT count() AS topics, sum(t.posts) AS in_topics FROM topic_sizes AS t) b"""
    )[0]


def first_birth(store: Store) -> datetime | None:
    """Before it, the board is empty. The first post is no guide: it may be a pinned one, months older."""
    return store.rows("SELECT minOrNull(at) AS at FROM lineage")[0]["at"]  # type: ignore[no-any-return]


def last_bucket(store: Store, until: int) -> datetime | None:
    query = """SELECT toStartOfFiveMinutes(created_at) AS start FROM post_texts
        WHERE created_at < toDateTime({until:UInt32}) ORDER BY created_at DESC LIMIT 1"""
    return next((row["start"] for row in store.rows(query, until=until)), None)


def posts_in(store: Store, period: Period) -> int:
    return sum(traffic(store, Timeline(period.since, max(period.until - period.since, 1), 1), period))


def traffic(store: Store, timeline: Timeline, period: Period) -> list[int]:
    """All posts of the period, for each step."""
    query = f"""SELECT {_POSITION} AS position, sum(b.posts) AS total FROM traffic AS b
        WHERE {BUCKET_IN_PERIOD} GROUP BY position"""
    rows = store.rows(query, origin=timeline.origin, step=timeline.step, **period.bounds)
    totals = {row["position"]: row["total"] for row in rows}
    return [totals.get(position, 0) for position in range(timeline.length)]


def curves(store: Store, topic_ids: list[int], timeline: Timeline, period: Period) -> dict[int, list[int]]:
    """Each topic's posts of the period, for each step."""
    query = f"""SELECT topic, {_POSITION} AS position, sum(b.posts) AS total FROM {TALLIES} AS b
        WHERE is_listed AND {BUCKET_IN_PERIOD} AND topic IN {{keys:Array(UInt64)}} GROUP BY topic, position"""
    rows = look_up(store, query, topic_ids, origin=timeline.origin, step=timeline.step, **period.bounds)
    totals = {(row["topic"], row["position"]): row["total"] for row in rows}
    return {topic: [totals.get((topic, position), 0) for position in range(timeline.length)] for topic in topic_ids}


def summed_curves(
    store: Store, groups: dict[int, list[int]], timeline: Timeline, period: Period
) -> dict[int, list[int]]:
    """The same for each group of topics, such as a story's."""
    parts = curves(store, [topic for topics in groups.values() for topic in topics], timeline, period)
    return {
        group: [sum(parts[topic][position] for topic in topics) for position in range(timeline.length)]
        for group, topics in groups.items()
    }
