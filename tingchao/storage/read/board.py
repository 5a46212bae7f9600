"""The leading topics of a period, and what they were then."""

from tingchao.storage.read.figures import OF_TOPICS, comparing
from tingchao.storage.read.periods import Period
from tingchao.storage.store import Row, Store

# A merged topic is as old as the oldest of its parts.
_BOARD = f"""
SELECT *, row_number() OVER (ORDER BY posts DESC, id) AS rank,
    if(earlier_posts = 0, NULL, row_number() OVER (ORDER BY earlier_posts DESC, id)) AS earlier_rank,
    countIf(posts > 0) OVER () AS all_topics, sum(posts) OVER () AS all_placed
FROM (
    SELECT id, label, labelled_by, description, keywords, state, marks, story, posts, authors, engagement, recent_posts,
        least(born_at, ifNull(parts.born, born_at)) AS listed_at,
        if(listed_at < toDateTime({{recent:UInt32}}), posts_before + posts - recent_posts, 0) AS earlier_posts
    FROM {OF_TOPICS} AS counted JOIN descriptions USING (id) LEFT JOIN (
        SELECT survivor AS id, minOrNull(at) AS born FROM lineage JOIN merges USING (topic)
        WHERE event = 'born' GROUP BY id
    ) AS parts USING (id)
    WHERE NOT muted AND listed_at < toDateTime({{until:UInt32}})
)
ORDER BY rank LIMIT {{limit:UInt32}}"""


def leading_topics(store: Store, period: Period, lag: int, limit: int) -> list[Row]:
    """By `rank`, without the muted and the unborn. `earlier_rank` is that of `lag` seconds before, or None.

    `recent_posts` came since then. Every row also has `all_topics` and `all_placed`, which the limit does not cut.
    """
    bounds = comparing(period, before=period.since - lag, recent=period.until - lag)
    return [row for row in store.rows(_BOARD, limit=limit, **bounds) if row["posts"]]


def life_events(store: Store, topic_ids: list[int], until: int) -> dict[int, Row]:
    """When each topic was last `born`, `revived` and `faded` before `until`, in seconds, or None."""
    query = """SELECT topic, maxIfOrNull(toUnixTimestamp(at), event = 'born') AS born,
            maxIfOrNull(toUnixTimestamp(at), event = 'revived') AS revived,
            maxIfOrNull(toUnixTimestamp(at), event = 'faded') AS faded
        FROM lineage WHERE topic IN {ids:Array(UInt64)} AND at < toDateTime({until:UInt32}) GROUP BY topic"""
    return {row["topic"]: row for row in store.rows(query, ids=topic_ids, until=until)}


def labels_at(store: Store, topic_ids: list[int], until: int) -> dict[int, str]:
    """The label from its posts that each topic had then, or else its first."""
    query = """WITH at < toDateTime({until:UInt32}) AS is_before
        SELECT id, if(max(is_before), argMaxIf(label, at, is_before), argMin(label, at)) AS label_then
        FROM topic_history WHERE id IN {ids:Array(UInt64)} AND label != '' GROUP BY id"""
    return {row["id"]: row["label_then"] for row in store.rows(query, ids=topic_ids, until=until)}
