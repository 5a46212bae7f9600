"""Everything that is read back. Only the views are used, so only committed rows are seen."""

from collections.abc import Iterator
from typing import Any

from clickhouse_connect.driver import Client

Row = dict[str, Any]

_EXPORTS = {
    "posts": "SELECT * FROM posts ORDER BY created_at, id",
    "assignments": "SELECT id, topic, first_topic FROM assignments ORDER BY created_at, id",
    "topics": "SELECT * FROM topics ORDER BY posts DESC, id",
    "prevalence": "SELECT * FROM prevalence ORDER BY start, topic",
    "keywords": "SELECT * FROM keywords ORDER BY start, topic",
    "lineage": "SELECT at, event, topic, other FROM lineage ORDER BY at, commit, position",
    "alerts": "SELECT * FROM alerts ORDER BY at, topic",
    "rejects": "SELECT source, line, reason, raw FROM rejects ORDER BY commit, source, line",
}


class Reader:
    def __init__(self, client: Client) -> None:
        self._client = client

    def export(self, what: str) -> Iterator[Row]:
        with self._client.query_rows_stream(_EXPORTS[what]) as stream:
            names = stream.source.column_names
            for row in stream:
                yield dict(zip(names, row, strict=True))

    def overview(self) -> Row:
        """`posts`, `first` and `last` bucket of the whole stream; `topics`, and the posts `in_topics`."""
        return self._rows(
            """SELECT * FROM
            (SELECT sum(b.posts) AS posts, min(start) AS first, max(start) AS last FROM buckets AS b) a,
            (SELECT count() AS topics, sum(posts) AS in_topics FROM topics AS t) b"""
        )[0]

    def largest_topics(self, limit: int) -> list[Row]:
        return self._rows("SELECT * FROM topics ORDER BY posts DESC, id LIMIT {limit:UInt64}", limit=limit)

    def topic(self, topic_id: int) -> Row | None:
        """A merged id gives its survivor."""
        rows = self._rows(
            """SELECT * FROM topics
            WHERE id = {id:UInt64} OR id IN (SELECT survivor FROM merges WHERE topic = {id:UInt64})""",
            id=topic_id,
        )
        return rows[0] if rows else None

    def related_topics(self, topic: Row, limit: int) -> list[Row]:
        query = """SELECT * FROM topics WHERE story = {story:UInt64} AND id != {id:UInt64}
            ORDER BY posts DESC, id LIMIT {limit:UInt64}"""
        return self._rows(query, story=topic["story"], id=topic["id"], limit=limit)

    def curves(self, topic_ids: list[int], origin: int, step: int) -> list[Row]:
        """`topic`, `position` and `posts`, in steps of `step` seconds from `origin`."""
        query = """SELECT topic, intDiv(toUnixTimestamp(start) - {origin:Int64}, {step:Int64}) AS position,
            sum(b.posts) AS posts FROM buckets AS b WHERE topic IN {ids:Array(UInt64)} GROUP BY topic, position"""
        return self._rows(query, ids=topic_ids, origin=origin, step=step)

    def traffic(self, origin: int, step: int) -> dict[int, int]:
        """All posts, by the positions of `curves`."""
        query = """SELECT intDiv(toUnixTimestamp(start) - {origin:Int64}, {step:Int64}) AS position, sum(posts) AS total
            FROM buckets WHERE toUnixTimestamp(start) >= {origin:Int64} GROUP BY position"""
        return {row["position"]: row["total"] for row in self._rows(query, origin=origin, step=step)}

    def keywords(self, topic_id: int) -> list[Row]:
        return self._rows("SELECT * FROM keywords WHERE topic = {id:UInt64} ORDER BY start", id=topic_id)

    def lineage(self, topic_id: int) -> list[Row]:
        query = "SELECT * FROM lineage WHERE topic = {id:UInt64} OR other = {id:UInt64} ORDER BY at, commit, position"
        return self._rows(query, id=topic_id)

    def first_and_leading_posts(self, topic: Row, limit: int) -> list[Row]:
        """The first post, then those with most engagement or else most keywords, in time order."""
        query = """
            WITH members AS (SELECT * FROM posts WHERE id IN (SELECT id FROM assignments WHERE topic = {id:UInt64}))
            SELECT * FROM members
            ORDER BY id = (SELECT argMin(id, (created_at, id)) FROM members) DESC,
                ifNull(reposts, 0) + ifNull(comments, 0) + ifNull(likes, 0) DESC,
                arrayCount(word -> positionCaseInsensitiveUTF8(text, word) > 0, {keywords:Array(String)})
                    / sqrt(greatest(lengthUTF8(text), 60)) DESC, id
            LIMIT {limit:UInt64}"""
        posts = self._rows(query, id=topic["id"], keywords=topic["keywords"], limit=limit)
        return sorted(posts, key=lambda post: (post["created_at"], post["id"]))

    def _rows(self, query: str, **parameters: object) -> list[Row]:
        return list(self._client.query(query, parameters).named_results())
