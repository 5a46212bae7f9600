"""What commands and the API read back. Only committed rows are seen."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from datetime import datetime
from typing import NamedTuple

from tingchao.errors import InputError, StorageError
from tingchao.storage.read.stories import STORIES
from tingchao.storage.store import COMMITTED, TALLIES, WANTED_POSTS, Row, Store, look_up, ticks
from tingchao.storage.word_index import shortlist

_FIRST_BLOCKS, _MOST_BLOCKS = 16, 1024
_NO_BLOCK = 2**32 - 1
_SURVIVOR = "(SELECT if(count() = 0, {topic:UInt64}, any(survivor)) FROM merges WHERE topic = {topic:UInt64})"
_FAMILY = f"(SELECT topic FROM merges WHERE survivor = {_SURVIVOR} UNION ALL SELECT {_SURVIVOR})"
_MEMBERS = f"(SELECT created_at, id FROM placements WHERE topic = {_SURVIVOR})"
_SIZED_TOPICS = "descriptions JOIN (SELECT topic AS id, * EXCEPT topic FROM topic_sizes) AS sizes USING (id)"
_CONTAINS = "arrayAll(word -> positionCaseInsensitiveUTF8({}, word) > 0, splitByWhitespace({{text:String}}))"


class _Table(NamedTuple):
    select: str
    order: str
    time: str = ""
    of_topic: str = f"topic = {_SURVIVOR}"
    since: str = ""  # where it is not compared with `time`


_POSTS = _Table("SELECT * FROM posts", "created_at, id", "created_at", f"(created_at, id) IN {_MEMBERS}")
_FOUND = _POSTS._replace(select="SELECT created_at, id FROM post_texts")
_FOUND_IN_BLOCKS = _POSTS._replace(
    select=f"""SELECT created_at, id FROM (SELECT * FROM post_rows
        WHERE (block IN {{blocks:Array(UInt32)}} OR block >= {{unindexed_from:UInt32}}) AND {COMMITTED})"""
)
_ALERTS = _Table("SELECT * FROM alerts", "at, topic, id", "at", f"topic IN {_FAMILY}")
_TABLES = {
    "posts": _POSTS,
    "posts_with_topics": _POSTS._replace(
        select="""SELECT * FROM (
            SELECT * FROM posts LEFT JOIN (
                SELECT a.id AS id, toNullable(d.id) AS topic, label FROM assignments AS a
                JOIN descriptions AS d ON d.id = a.topic
            ) AS listed USING (id))""",
        of_topic=f"topic = {_SURVIVOR}",
    ),
    "assignments": _Table("SELECT id, topic, first_topic FROM assignments", "created_at, id", "created_at"),
    "topics": _Table(
        "SELECT * EXCEPT weighted_keywords FROM topics",
        "posts DESC, id",
        "first_bucket",
        f"id = {_SURVIVOR}",
        "last_bucket + 299",
    ),
    "stories": _Table(STORIES, "posts DESC, id", "first_bucket", f"has(topics, {_SURVIVOR})", "last_bucket + 299"),
    "prevalence": _Table("SELECT * FROM prevalence", "start, topic", "start"),
    "keywords": _Table("SELECT * FROM keywords", "start, topic", "start"),
    "labels": _Table("SELECT * FROM labels", "at, topic", "at", f"topic IN {_FAMILY}"),
    "lineage": _Table(
        "SELECT at, event, topic, other FROM lineage",
        "at, commit, position",
        "at",
        f"(topic IN {_FAMILY} OR other IN {_FAMILY})",
    ),
    "alerts": _ALERTS,
    "messages": _ALERTS._replace(
        select="""SELECT * EXCEPT (dated, is_replay, message) FROM messages LEFT JOIN (
            SELECT message, arraySort(groupUniqArrayIf(channel, is_sent)) AS sent_to FROM deliveries GROUP BY message
        ) AS sent ON sent.message = messages.id"""
    ),
    "rejects": _Table("SELECT source, line, reason, raw FROM rejects", "commit, source, line", of_topic=""),
}


@dataclass(frozen=True)
class Selection:
    """From `since` up to, but without, `until`. A merged topic stands for its survivor."""

    since: datetime | None = None
    until: datetime | None = None
    topic: int | None = None
    text: str | None = None  # words that must all occur
    author: str | None = None
    state: str | None = None
    kind: str | None = None
    limit: int | None = None
    offset: int = 0


EVERYTHING = Selection()


class Reader:
    def __init__(self, store: Store) -> None:
        self.store = store

    def export(self, what: str, selection: Selection = EVERYTHING, *, newest_first: bool = False) -> Iterator[Row]:
        query = _query(_TABLES[what], selection, newest_first=newest_first)
        return self.store.stream(query, **_parameters(selection))

    def columns(self, what: str) -> dict[str, str]:
        """Each column's ClickHouse type."""
        return {row["name"]: row["type"] for row in self.store.rows(f"DESCRIBE ({_TABLES[what].select})")}

    def stream_state(self) -> Row:
        """The `posts` stored so far, and the stream's `clock`, `encoder` and `dimensions`."""
        return next(iter(self.store.rows("SELECT * FROM commits ORDER BY commit DESC LIMIT 1")), {"posts": 0})

    def free_bytes(self) -> int | None:
        """On the fullest of the database's disks. None if a server's user may not see that."""
        with suppress(StorageError):
            return int(self.store.rows("SELECT min(free_space) AS free FROM system.disks")[0]["free"])
        return None

    def muted_ids(self) -> set[int]:
        """With the ids that have merged into them."""
        query = """WITH muted_topics AS (SELECT id FROM descriptions WHERE muted)
            SELECT id FROM muted_topics UNION ALL SELECT topic FROM merges WHERE survivor IN muted_topics"""
        return {row["id"] for row in self.store.rows(query)}

    def search_posts(self, selection: Selection) -> list[Row]:
        """Newest first, each with its topic. Counts and topics are read for the found posts only."""
        if selection.text and selection.text.strip() and selection.limit and selection.topic is None:
            found = self._newest_with_words(selection.text, selection, selection.offset + selection.limit)
            found = found[selection.offset :]
        else:
            found = self.store.rows(_query(_FOUND, selection, newest_first=True), **_parameters(selection))
        posts = self.posts([post["id"] for post in found])
        return [posts[post["id"]] for post in found]

    def posts(self, ids: list[str]) -> dict[str, Row]:
        query = f"""SELECT * FROM (SELECT * FROM post_texts WHERE id IN {{keys:Array(String)}}) AS wanted JOIN (
            SELECT id, reposts, comments, likes, nullIf(p.topic, 0) AS topic, nullIf(p.first_topic, 0) AS first_topic
            FROM placements AS p WHERE {WANTED_POSTS}) AS placed USING (id)"""
        return {row["id"]: row for row in look_up(self.store, query, ids)}

    def overview(self) -> Row:
        """`posts`, the `first` bucket and the `last` that the clock has reached; `topics`, and posts `in_topics`."""
        return self.store.rows(
            """SELECT * FROM
            (SELECT sum(t.posts) AS posts, min(start) AS first,
                maxIf(start, start <= (SELECT argMax(clock, commit) FROM commits)) AS last FROM traffic AS t) a,
            (SELECT count() AS topics, sum(t.posts) AS in_topics FROM topic_sizes AS t) b"""
        )[0]

    def largest_topics(self, limit: int) -> list[Row]:
        return self._largest("NOT muted", limit)

    def topic(self, topic_id: int) -> Row | None:
        """A merged id gives its survivor."""
        return next(iter(list(self.export("topics", Selection(topic=topic_id)))), None)

    def listed_id(self, topic_id: int) -> int:
        """A merged id gives its survivor's. Raises InputError if no listed topic has it."""
        rows = self.store.rows(f"SELECT id FROM descriptions WHERE id = {_SURVIVOR}", topic=topic_id)
        if not rows:
            raise InputError(f"No topic has the id {topic_id}. See the topics with: tingchao topics")
        return int(rows[0]["id"])

    def related_topics(self, topic: Row, limit: int) -> list[Row]:
        return self._largest(
            "story = {story:UInt64} AND id != {id:UInt64}", limit, story=topic["story"], id=topic["id"]
        )

    def curves(self, topic_ids: list[int], origin: int, step: int) -> list[Row]:
        """`topic`, `position` and `posts`, in steps of `step` seconds from `origin`."""
        query = f"""SELECT topic, intDiv(toUnixTimestamp(start) - {{origin:Int64}}, {{step:Int64}}) AS position,
            sum(t.posts) AS posts FROM {TALLIES} AS t
            WHERE topic IN {{keys:Array(UInt64)}} AND toUnixTimestamp(start) >= {{origin:Int64}}
            GROUP BY topic, position HAVING posts > 0"""
        return list(look_up(self.store, query, topic_ids, origin=origin, step=step))

    def traffic(self, origin: int, step: int) -> dict[int, int]:
        """All posts, by the positions of `curves`."""
        query = """SELECT intDiv(toUnixTimestamp(start) - {origin:Int64}, {step:Int64}) AS position, sum(posts) AS total
            FROM traffic WHERE toUnixTimestamp(start) >= {origin:Int64} GROUP BY position"""
        return {row["position"]: row["total"] for row in self.store.rows(query, origin=origin, step=step)}

    def first_and_leading_posts(self, topic: Row, limit: int) -> list[Row]:
        """The first post, then those with most engagement or else most keywords, in time order."""
        query = """
            WITH placed AS (SELECT created_at, id, reposts, comments, likes FROM placements WHERE topic = {id:UInt64}),
                texts AS (SELECT * FROM post_texts WHERE (created_at, id) IN (SELECT created_at, id FROM placed)),
                members AS (SELECT * FROM texts JOIN placed USING (created_at, id) WHERE text != '')
            SELECT * FROM members
            ORDER BY id = (SELECT argMin(id, (created_at, id)) FROM members) DESC,
                ifNull(reposts, 0) + ifNull(comments, 0) + ifNull(likes, 0) DESC,
                arrayCount(word -> positionCaseInsensitiveUTF8(text, word) > 0, {keywords:Array(String)})
                    / sqrt(greatest(lengthUTF8(text), 60)) DESC, id
            LIMIT {limit:UInt64}"""
        posts = self.store.rows(query, id=topic["id"], keywords=topic["keywords"], limit=limit)
        return sorted(posts, key=lambda post: (post["created_at"], post["id"]))

    def _newest_with_words(self, text: str, selection: Selection, count: int) -> list[Row]:
        """Reads the blocks that may match, newest first and ever more at once, until no older one can matter."""
        selection = replace(selection, limit=count, offset=0)
        query, parameters = _query(_FOUND_IN_BLOCKS, selection, newest_first=True), _parameters(selection)
        blocks, found = shortlist(self.store, text), list[Row]()
        since = ticks(selection.since) if selection.since else -math.inf
        waiting = [(math.inf, hole) for hole in blocks.holes] + [pair for pair in blocks.likely if pair[0] >= since]
        size, unindexed_from = _FIRST_BLOCKS, blocks.unindexed_from
        while True:
            chosen = [block for _, block in waiting[:size]]
            found += self.store.rows(query, blocks=chosen, unindexed_from=unindexed_from, **parameters)
            found = sorted(found, key=lambda post: (post["created_at"], post["id"]), reverse=True)[:count]
            waiting, size, unindexed_from = waiting[size:], min(4 * size, _MOST_BLOCKS), _NO_BLOCK
            if not waiting or (len(found) == count and ticks(found[-1]["created_at"]) > waiting[0][0]):
                return found

    def _largest(self, condition: str, limit: int, **parameters: object) -> list[Row]:
        """Authors are counted only for the topics that are chosen."""
        query = f"""SELECT * FROM topics WHERE id IN (
            SELECT id FROM {_SIZED_TOPICS} WHERE {condition} ORDER BY posts DESC, id LIMIT {{limit:UInt64}}
        ) ORDER BY posts DESC, id"""
        return self.store.rows(query, limit=limit, **parameters)


def _query(table: _Table, selection: Selection, *, newest_first: bool) -> str:
    if (not table.time and (selection.since or selection.until)) or (
        selection.topic is not None and not table.of_topic
    ):
        raise InputError("Rejects have no time or topic to be filtered by.")
    searched = "concat(label, ' ', arrayStringConcat(keywords, ' '))" if table is _TABLES["topics"] else "text"
    conditions = {
        "since": f"{table.since or table.time} >= fromUnixTimestamp64Milli({{since:Int64}})",
        "until": f"{table.time} < fromUnixTimestamp64Milli({{until:Int64}})",
        "topic": table.of_topic,
        "text": _CONTAINS.format(searched),
        "author": "author = {author:String}",
        "state": "state = {state:String}",
        "kind": "kind = {kind:String}",
    }
    where = " AND ".join(["1", *(sql for name, sql in conditions.items() if getattr(selection, name) is not None)])
    order = ", ".join(f"{column} DESC" for column in table.order.split(", ")) if newest_first else table.order
    limit = "" if selection.limit is None else " LIMIT {limit:UInt64} OFFSET {offset:UInt64}"
    if table is _TABLES["topics"] and limit:
        where, limit = f"id IN (SELECT id FROM {_SIZED_TOPICS} WHERE {where} ORDER BY {order}{limit})", ""
    return f"{table.select} WHERE {where} ORDER BY {order}{limit}"


def _parameters(selection: Selection) -> dict[str, object]:
    given = {name: value for name, value in asdict(selection).items() if value is not None}
    return {name: ticks(v) if isinstance(v, datetime) else v for name, v in given.items()}
