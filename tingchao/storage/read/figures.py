"""How many posts, authors and reactions a period had, beside the time before it."""

from tingchao.storage.read.periods import Period, storable
from tingchao.storage.store import Row, Store

_BUCKETS = """SELECT *, start >= toDateTime({since:UInt32}) AS is_inside FROM buckets
    WHERE start >= toDateTime({before:UInt32}) AND start < toDateTime({until:UInt32})"""
_SUMS = """sumIf(b.posts, is_inside) AS posts, sumIf(b.reposts + b.comments + b.likes, is_inside) AS engagement,
    sumIf(b.posts, NOT is_inside) AS posts_before, sumIf(b.negative, is_inside) AS negative,
    sumIf(b.positive, is_inside) AS positive, sumIf(b.with_tone, is_inside) AS with_tone,
    sumIf(b.posts, start >= toDateTime({recent:UInt32})) AS recent_posts"""

# Without the muted and the unborn. A merged topic is as old as the oldest of its parts.
OF_TOPICS = f"""(
    SELECT id, story, label, labelled_by, summary, description, keywords, state, marks, posts,
        negative, positive, with_tone,
        writers, engagement, posts_before, recent_posts, least(born_at, ifNull(parts.born, born_at)) AS listed_at
    FROM (
        SELECT topic AS id, {_SUMS}, uniqExactMergeStateIf(b.authors, is_inside) AS writers
        FROM ({_BUCKETS} AND is_listed) AS b GROUP BY id
    ) AS counted JOIN descriptions USING (id) LEFT JOIN (
        SELECT survivor AS id, minOrNull(at) AS born FROM lineage JOIN merges USING (topic)
        WHERE event = 'born' GROUP BY id
    ) AS parts USING (id)
    WHERE NOT muted AND listed_at < toDateTime({{until:UInt32}}))"""

_TOPIC_COLUMNS = ("id", "label", "labelled_by", "summary", "state", "marks", "posts", "listed_at")
# `earlier_posts` are those from `before` until `recent`, of the topics that were listed by then.
OF_STORIES = f"""(
    SELECT id, label, labelled_by, summary, keywords, weighted_keywords, field, state, born_at, topics AS all_topic_ids,
        parts, posts, authors, engagement, posts_before, recent_posts, earlier_posts, negative, positive, with_tone
    FROM (
        SELECT story AS id, sum(t.posts) AS posts, uniqExactMerge(writers) AS authors, sum(t.engagement) AS engagement,
            sum(t.posts_before) AS posts_before, sum(t.recent_posts) AS recent_posts,
            sum(t.negative) AS negative, sum(t.positive) AS positive, sum(t.with_tone) AS with_tone,
            sumIf(t.posts_before + t.posts - t.recent_posts, listed_at < toDateTime({{recent:UInt32}}))
                AS earlier_posts,
            groupArray((t.id, t.label, t.labelled_by, t.summary, toString(t.state), t.marks, t.posts,
                toUnixTimestamp64Milli(listed_at) / 1000)) AS parts
        FROM {OF_TOPICS} AS t GROUP BY story
    ) AS summed JOIN story_descriptions USING (id))"""


def comparing(period: Period, before: int, recent: int) -> dict[str, int]:
    """The parameters of OF_TOPICS. `posts_before` are counted from `before`, and `recent_posts` from `recent`."""
    return period.bounds | {"before": storable(before), "recent": storable(recent)}


def with_topics(story: Row) -> Row:
    """Gives a row of OF_STORIES its `topics` that had posts, largest first, and the `marks` of the first of them.

    `counted` are the ids of those, and of the topics that had posts only in the time before.
    """
    parts = [dict(zip(_TOPIC_COLUMNS, part, strict=True)) for part in story.pop("parts")]
    topics = sorted((topic for topic in parts if topic["posts"]), key=lambda topic: (-topic["posts"], topic["id"]))
    return story | {
        "topics": topics,
        "counted": [t["id"] for t in parts],
        "marks": topics[0]["marks"] if topics else [],
    }


def of_stream(store: Store, period: Period) -> Row:
    """`posts`, `authors` and `engagement`; `posts_before`, in as long a time; `recent_posts`, in its second half."""
    query = f"SELECT {_SUMS}, uniqExactMergeIf(b.authors, is_inside) AS authors FROM ({_BUCKETS}) AS b"
    return store.rows(query, **_beside_the_last(period))[0]


def of_stories(store: Store, period: Period) -> list[Row]:
    """Those figures for each story that had posts in either period, largest first, `with_topics`."""
    query = f"SELECT * FROM {OF_STORIES} ORDER BY posts DESC, id"
    return [with_topics(story) for story in store.rows(query, **_beside_the_last(period))]


def _beside_the_last(period: Period) -> dict[str, int]:
    return comparing(period, before=period.doubled.since, recent=(period.since + period.until) // 2)
