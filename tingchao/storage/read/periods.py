"""What happened in a period, beside the one before it."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from string import Template

from tingchao.storage.store import TALLIES, Row, Store

BUCKET_SECONDS = 300

# A row for each author of each topic, or of the whole stream.
_AUTHORS = """(
    WITH toUnixTimestamp(start) >= {since:Int64} AS is_now
    SELECT $topic AS topic, author_key, sumIf(posts, is_now) AS now, sumIf(posts, NOT is_now) AS before,
        sumIf(reposts + comments + likes, is_now) AS reactions,
        sumIf(posts, 2 * toUnixTimestamp(start) >= {since:Int64} + {until:Int64}) AS late
    FROM $tallies AS t
    WHERE $scope AND toUnixTimestamp(start) >= {before:Int64} AND toUnixTimestamp(start) < {until:Int64}
    GROUP BY topic, author_key HAVING now + before > 0) AS b"""
_OF_STREAM = Template(_AUTHORS).substitute(topic="toUInt64(0)", scope="1", tallies=TALLIES)
_OF_TOPICS = Template(_AUTHORS).substitute(topic="t.topic", scope="is_listed", tallies=TALLIES)
_FIGURES = """sum(now) AS posts, uniqExactIf(author_key, now > 0) AS authors, sum(reactions) AS engagement,
    sum(before) AS posts_before, sum(late) AS posts_late"""


@dataclass(frozen=True)
class Period:
    """Whole buckets, in seconds since the epoch, from `since` up to `until`."""

    since: int
    until: int

    @classmethod
    def ending(cls, until: datetime, start: datetime | timedelta) -> "Period":
        """`start` is a time or a length."""
        end = int(until.timestamp()) + -int(until.timestamp()) % BUCKET_SECONDS
        since = int(start.timestamp() if isinstance(start, datetime) else end - start.total_seconds())
        return cls(max(since - since % BUCKET_SECONDS, 0), end)

    @property
    def bounds(self) -> dict[str, int]:
        return {"before": 2 * self.since - self.until, "since": self.since, "until": self.until}


class PeriodReader:
    def __init__(self, store: Store, period: Period) -> None:
        self._store, self._bounds = store, period.bounds

    def totals(self) -> Row:
        """`posts`, `authors`, `engagement`, `posts_before`, and `posts_late`, in the period's second half."""
        return self._store.rows(f"SELECT {_FIGURES} FROM {_OF_STREAM}", **self._bounds)[0]

    def topics(self) -> list[Row]:
        """With those figures, largest first, and without the muted ones."""
        query = f"""SELECT * FROM descriptions JOIN (SELECT topic AS id, {_FIGURES} FROM {_OF_TOPICS} GROUP BY id) AS f
            USING (id) WHERE NOT muted ORDER BY posts DESC, id"""
        return self._store.rows(query, **self._bounds)

    def stories(self, limit: int) -> list[Row]:
        query = f"""SELECT story, {_FIGURES} FROM {_OF_TOPICS} JOIN descriptions AS d ON d.id = b.topic WHERE NOT muted
            GROUP BY story HAVING posts > 0 ORDER BY posts DESC, story LIMIT {{limit:UInt64}}"""
        return self._store.rows(query, limit=limit, **self._bounds)

    def telling_posts(self, topic: Row) -> Row:
        """The ids of its `first` post with a keyword, and its `leading` one: the most shared, or most typical."""
        in_period = "created_at >= toDateTime({since:Int64}) AND created_at < toDateTime({until:Int64})"
        matches = "arrayCount(word -> positionCaseInsensitiveUTF8(text, word) > 0, {words:Array(String)})"
        query = f"""
            WITH members AS (SELECT * FROM placements WHERE topic = {{id:UInt64}} AND {in_period})
            SELECT argMin(id, ({matches} = 0, created_at, id)) AS first,
                argMax(id, (ifNull(reposts, 0), ifNull(comments, 0) + ifNull(likes, 0),
                    {matches} / sqrt(greatest(lengthUTF8(text), 60)), id)) AS leading
            FROM (
                SELECT * FROM post_texts WHERE (created_at, id) IN (SELECT created_at, id FROM members) AND text != ''
            ) AS p JOIN members USING (created_at, id)"""
        return self._store.rows(query, id=topic["id"], words=topic["weighted_keywords"], **self._bounds)[0]
