"""What one topic's posts say in a period, and who wrote them."""

from dataclasses import dataclass

from tingchao.storage.dashboard.stream import BUCKET_IN_PERIOD, POST_IN_PERIOD, bounds
from tingchao.storage.read.periods import Period
from tingchao.storage.store import TALLIES, Row, Store

_HOUR = 3600
_MEMBERS = f"placements WHERE is_listed AND topic = {{id:UInt64}} AND {POST_IN_PERIOD}"

# One pass over the topic's posts. A typical post has many of the keywords, for its length.
_DIGEST = f"""
WITH arrayCount(word -> positionCaseInsensitiveUTF8(text, word) > 0, {{words:Array(String)}})
        / sqrt(greatest(lengthUTF8(text), 60)) AS typicality,
    toInt64(ifNull(reposts, 0)) AS shares, toInt64(ifNull(comments, 0) + ifNull(likes, 0)) AS reactions
SELECT groupArraySortedIf(20)((created_at, id), text != '').2 AS first,
    groupArraySortedIf(20)((-typicality, id), text != '').2 AS typical,
    groupArraySortedIf(20)((-shares, -reactions, id), text != '' AND shares + reactions > 0).3 AS shared,
    sumMapIf([assumeNotNull(region)], [toUInt64(1)], region IS NOT NULL) AS by_region,
    sumMapIf([assumeNotNull(author)], [toUInt64(1)], [shares + reactions], author IS NOT NULL) AS by_author
FROM (SELECT * FROM post_texts WHERE (created_at, id) IN (SELECT created_at, id FROM {_MEMBERS})) AS p
JOIN (SELECT * FROM {_MEMBERS}) AS e USING (created_at, id)"""
_LEADERS = f"""
SELECT first, typical, shared,
    arraySlice(arraySort(r -> (-r.2, r.1), arrayZip(by_region.1, by_region.2)), 1, {{limit:UInt32}}) AS regions,
    arraySlice(arraySort(a -> (-a.3, -a.2, a.1), arrayZip(by_author.1, by_author.2, by_author.3)), 1, {{limit:UInt32}})
        AS authors
FROM ({_DIGEST})"""


@dataclass(frozen=True)
class Digest:
    """Ids of posts, best first, and what the posts have in common."""

    first: list[str]
    typical: list[str]
    shared: list[str]
    regions: list[tuple[str, int]]  # with their posts
    authors: list[tuple[str, int, int]]  # with their posts, and those posts' reposts, comments and likes


def digest(store: Store, topic_id: int, keywords: list[str], period: Period, limit: int) -> Digest:
    """`limit` is of the regions and the authors."""
    return Digest(**store.rows(_LEADERS, id=topic_id, words=keywords, limit=limit, **bounds(period))[0])


def keyword_weights(store: Store, topic_id: int, period: Period, limit: int) -> dict[str, float]:
    """Heaviest first: the mean of the hourly weights, in which each hour counts by its posts in the period."""
    query = f"""SELECT word, sum(weight * share) AS mean FROM (
            SELECT * FROM keywords WHERE topic = {{id:UInt64}}
                AND start > toDateTime({{since:UInt32}}) - {_HOUR} AND start < toDateTime({{until:UInt32}})
        ) AS k JOIN (
            SELECT toStartOfHour(start) AS hour, sum(b.posts) / sum(sum(b.posts)) OVER () AS share FROM {TALLIES} AS b
            WHERE is_listed AND topic = {{id:UInt64}} AND {BUCKET_IN_PERIOD} GROUP BY hour HAVING sum(b.posts) > 0
        ) AS hours ON hours.hour = k.start
        ARRAY JOIN keywords AS word, weights AS weight
        GROUP BY word ORDER BY mean DESC, word LIMIT {{limit:UInt32}}"""
    return {row["word"]: row["mean"] for row in store.rows(query, id=topic_id, limit=limit, **bounds(period))}


def labels_from_posts(store: Store, topic_id: int) -> list[Row]:
    """Each `label` that it has had and when it was first seen, the latest first."""
    query = """SELECT label, min(h.at) AS at FROM topic_history AS h WHERE id = {id:UInt64} AND label != ''
        GROUP BY label ORDER BY at DESC LIMIT 10"""
    return store.rows(query, id=topic_id)
