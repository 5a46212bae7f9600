"""A topic's words in a period."""

from tingchao.storage.read.periods import BUCKET_IN_PERIOD, Period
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
