"""A topic's words in a period, and how much they are its own."""

from tingchao.storage.read.periods import BUCKET_IN_PERIOD, Period
from tingchao.storage.read.scopes import Scope
from tingchao.storage.store import TALLIES, Store

_HOUR = 3600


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
    return {row["word"]: row["mean"] for row in store.rows(query, id=topic_id, limit=limit, **period.bounds)}


def uses_inside(store: Store, words: list[str], topic_ids: list[int], period: Period) -> dict[str, float]:
    """For each word, the share of the listed topics' posts with it that are in these topics."""
    if not words:
        return {}
    scope = Scope("is_listed", "multiSearchAny(lowerUTF8(text), {words:Array(String)})", {"words": words})
    query = f"""SELECT word, avg(topic IN {{inside:Array(UInt64)}}) AS share FROM {scope.posts()} AS p
        ARRAY JOIN {{words:Array(String)}} AS word WHERE position(lowerUTF8(text), word) > 0 GROUP BY word"""
    shares = {row["word"]: row["share"] for row in scope.rows(store, query, period, inside=topic_ids)}
    return {word: shares.get(word, 0.0) for word in words}
