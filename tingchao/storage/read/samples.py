"""The posts that a watch is tried on. Scoring a text takes a millisecond, so there are never more than `limit`."""

from tingchao.storage.read.periods import POST_IN_PERIOD, Period
from tingchao.storage.store import Row, Store

_SAMPLED_POSTS = 24  # of a topic; the Tracker too judges it by a few dozen

_OF_TOPICS = f"""SELECT created_at, id, topic FROM (
        SELECT created_at, id, topic, count() OVER (PARTITION BY topic) AS size
        FROM placements WHERE is_listed AND {POST_IN_PERIOD}
    ) ORDER BY size DESC, topic, cityHash64(id) LIMIT {_SAMPLED_POSTS} BY topic LIMIT {{limit:UInt32}}"""
_NEWEST = f"""SELECT created_at, id, topic FROM placements WHERE {POST_IN_PERIOD}
    ORDER BY created_at DESC, id LIMIT {{limit:UInt32}}"""


def topic_samples(store: Store, period: Period, limit: int) -> list[Row]:
    """Some posts of each listed topic, for as many of the largest as the limit allows."""
    return _with_texts(store, _OF_TOPICS, period, limit)


def newest_posts(store: Store, period: Period, limit: int) -> list[Row]:
    return _with_texts(store, _NEWEST, period, limit)


def _with_texts(store: Store, choice: str, period: Period, limit: int) -> list[Row]:
    query = f"""WITH chosen AS ({choice})
        SELECT id, created_at, text, author, region, topic FROM (
            SELECT * FROM post_texts WHERE {POST_IN_PERIOD} AND (created_at, id) IN (SELECT created_at, id FROM chosen)
        ) AS texts JOIN chosen USING (created_at, id) ORDER BY created_at DESC, id"""
    return store.rows(query, limit=limit, **period.bounds)
