"""Reads whole tables, and where the stream stands."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, pairwise

from tingchao.errors import InputError, StorageError
from tingchao.storage.read.exports import TABLES
from tingchao.storage.read.saying import topics_saying
from tingchao.storage.read.selection import EVERYTHING, SURVIVOR, Selection
from tingchao.storage.read.story_lineage import current_id
from tingchao.storage.store import Row, Store

__all__ = ["EVERYTHING", "Reader", "Selection"]

POSTS_AT_ONCE = 50_000


class Reader:
    def __init__(self, store: Store) -> None:
        self.store = store

    def export(self, what: str, selection: Selection = EVERYTHING, *, newest_first: bool = False) -> Iterator[Row]:
        """`what` is a key of `exports.TABLES`. Raises InputError if no story ever had the selection's id."""
        if selection.story is not None:
            selection = replace(selection, story=current_id(self.store, selection.story))
        if selection.text and TABLES[what].has_topics:
            selection = replace(selection, saying=list(topics_saying(self.store, selection.text)))
        table = TABLES[what]
        is_long = table.is_of_posts and selection.limit is None and not newest_first
        parts = self._stretches(selection) if is_long else [selection]
        queries = [(table.query(part, newest_first=newest_first), part.parameters) for part in parts]
        return chain.from_iterable(self.store.stream(query, **parameters) for query, parameters in queries)

    def columns(self, what: str) -> dict[str, str]:
        """Each column's ClickHouse type."""
        return {row["name"]: row["type"] for row in self.store.rows(f"DESCRIBE ({TABLES[what].query(EVERYTHING)})")}

    def stream_state(self) -> Row:
        """The `posts` stored so far, and the stream's `clock`, `encoder` and `dimensions`."""
        return next(iter(self.store.rows("SELECT * FROM commits ORDER BY commit DESC LIMIT 1")), {"posts": 0})

    def free_bytes(self) -> int | None:
        """On the fullest of the database's disks. None if a server's user may not see that."""
        with suppress(StorageError):
            return int(self.store.rows("SELECT min(free_space) AS free FROM system.disks")[0]["free"])
        return None

    def listed_id(self, topic_id: int) -> int:
        """A merged id gives its survivor's. Raises InputError if no listed topic has it."""
        rows = self.store.rows(f"SELECT id FROM descriptions WHERE id = {SURVIVOR}", topic=topic_id)
        if not rows:
            raise InputError(f"No topic has the id {topic_id}. See the topics with: tingchao topics")
        return int(rows[0]["id"])

    def _stretches(self, selection: Selection) -> list[Selection]:
        """Its time, cut so that no query joins and sorts many more than POSTS_AT_ONCE."""
        where = TABLES["assignments"].where(selection.by_time_and_topic)
        query = f"""SELECT toStartOfMinute(created_at) AS start, sum(sign) AS posts FROM placement_rows WHERE {where}
            GROUP BY start HAVING posts > 0 ORDER BY start"""
        cuts, posts = [], 0
        for minute in self.store.stream(query, **selection.parameters):
            if posts >= POSTS_AT_ONCE:
                cuts.append(minute["start"])
                posts = 0
            posts += minute["posts"]
        edges = pairwise([selection.since, *cuts, selection.until])
        return [replace(selection, since=since, until=until) for since, until in edges]
