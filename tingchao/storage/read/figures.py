"""How many posts, authors and reactions a period had, beside the time before it."""

from tingchao.storage.read.periods import Period, storable
from tingchao.storage.store import Row, Store

_BUCKETS = """SELECT *, start >= toDateTime({since:UInt32}) AS is_inside FROM buckets
    WHERE start >= toDateTime({before:UInt32}) AND start < toDateTime({until:UInt32})"""
_FIGURES = """sumIf(b.posts, is_inside) AS posts, uniqExactMergeIf(b.authors, is_inside) AS authors,
    sumIf(b.reposts + b.comments + b.likes, is_inside) AS engagement, sumIf(b.posts, NOT is_inside) AS posts_before,
    sumIf(b.posts, start >= toDateTime({recent:UInt32})) AS recent_posts"""
OF_TOPICS = f"(SELECT topic AS id, {_FIGURES} FROM ({_BUCKETS} AND is_listed) AS b GROUP BY id)"


def comparing(period: Period, before: int, recent: int) -> dict[str, int]:
    """The parameters of OF_TOPICS. `posts_before` are counted from `before`, and `recent_posts` from `recent`."""
    return period.bounds | {"before": storable(before), "recent": storable(recent)}


def of_stream(store: Store, period: Period) -> Row:
    """`posts`, `authors` and `engagement`; `posts_before`, in as long a time; `recent_posts`, in its second half."""
    return store.rows(f"SELECT {_FIGURES} FROM ({_BUCKETS}) AS b", **_beside_the_last(period))[0]


def of_topics(store: Store, period: Period) -> list[Row]:
    """Descriptions with those figures, largest first, and without the muted ones."""
    query = f"SELECT * FROM descriptions JOIN {OF_TOPICS} AS f USING (id) WHERE NOT muted ORDER BY posts DESC, id"
    return store.rows(query, **_beside_the_last(period))


def of_stories(store: Store, period: Period, limit: int) -> list[Row]:
    """Each `story` with the figures of its unmuted topics together, largest first."""
    query = f"""SELECT story, {_FIGURES} FROM ({_BUCKETS} AND is_listed) AS b JOIN descriptions AS d ON d.id = b.topic
        WHERE NOT muted GROUP BY story HAVING posts > 0 ORDER BY posts DESC, story LIMIT {{limit:UInt64}}"""
    return store.rows(query, limit=limit, **_beside_the_last(period))


def _beside_the_last(period: Period) -> dict[str, int]:
    return comparing(period, before=period.doubled.since, recent=(period.since + period.until) // 2)
