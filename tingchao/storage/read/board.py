"""The leading stories and topics of a period, and what they were then."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tingchao.core.changes import FIELDS, Field
from tingchao.storage.read.figures import OF_STORIES, OF_TOPICS, comparing, with_topics
from tingchao.storage.read.periods import Period
from tingchao.storage.store import Row, Store, look_up

# The other fields' stories come last, so that there is a row to carry the totals even if none is wanted.
_BOARD = f"""
SELECT *, row_number() OVER (PARTITION BY is_wanted ORDER BY posts DESC, id) AS rank,
    if(earlier_posts = 0, NULL, row_number() OVER (PARTITION BY is_wanted ORDER BY earlier_posts DESC, id))
        AS earlier_rank,
    countIf(posts > 0 AND is_wanted) OVER () AS wanted, countIf(posts > 0) OVER () AS active,
    sum(posts) OVER () AS placed
FROM (SELECT *, field IN {{fields:Array(String)}} AS is_wanted FROM {OF_STORIES})
ORDER BY is_wanted DESC, rank LIMIT {{limit:UInt32}}"""


@dataclass(frozen=True)
class Board:
    stories: list[Row]
    wanted: int = 0  # how many there would be without a limit
    active: int = 0  # stories of any field that had posts
    placed: int = 0  # their posts


def leading_stories(store: Store, period: Period, lag: int, limit: int, fields: Sequence[Field] = ()) -> Board:
    """By `rank` among those of the fields, or of all, and `with_topics`. Muted and unborn topics are not counted.

    `earlier_rank` is that of `lag` seconds before, or None, and `recent_posts` came since then.
    """
    bounds = comparing(period, before=period.since - lag, recent=period.until - lag)
    if not (rows := store.rows(_BOARD, limit=limit, fields=list(fields or FIELDS), **bounds)):
        return Board([])
    stories = [with_topics(row) for row in rows if row["posts"] and row["is_wanted"]]
    return Board(stories, rows[0]["wanted"], rows[0]["active"], rows[0]["placed"])


def leading_topics(store: Store, period: Period, limit: int) -> list[Row]:
    """Largest first, without the muted and the unborn. Each row has `all_topics`, which the limit does not cut."""
    query = f"""SELECT * EXCEPT writers, finalizeAggregation(writers) AS authors, count() OVER () AS all_topics
        FROM {OF_TOPICS} ORDER BY posts DESC, id LIMIT {{limit:UInt32}}"""
    return store.rows(query, limit=limit, **comparing(period, before=period.since, recent=period.until))


def life_events(store: Store, topic_ids: list[int], until: int) -> dict[int, list[Row]]:
    """The lineage before `until` of each topic and of those that are merged into it today, in order and in seconds."""
    query = """SELECT if(survivor = 0, topic, survivor) AS id, toUnixTimestamp(l.at) AS at, event, topic, other
        FROM (SELECT * FROM lineage) AS l LEFT JOIN (SELECT * FROM merges) AS m USING (topic)
        WHERE id IN {keys:Array(UInt64)} AND l.at < toDateTime({until:UInt32}) ORDER BY commit, position"""
    events = defaultdict[int, list[Row]](list)
    for row in look_up(store, query, topic_ids, until=until):
        events[row["id"]].append(row)
    return dict(events)


def labels_at(store: Store, topic_ids: list[int], until: int) -> dict[int, str]:
    """The label from its posts that each topic had then, or else its first."""
    query = """WITH at < toDateTime({until:UInt32}) AS is_before
        SELECT id, if(max(is_before), argMaxIf(label, at, is_before), argMin(label, at)) AS label_then
        FROM topic_history WHERE id IN {keys:Array(UInt64)} AND label != '' GROUP BY id"""
    return {row["id"]: row["label_then"] for row in look_up(store, query, topic_ids, until=until)}
