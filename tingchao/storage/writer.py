"""Numbered commits. Every row carries its commit's number and the commit's own row is written last."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath
from typing import Any

from clickhouse_connect.driver import Client

from tingchao.changes import Changes, WindowKeywords
from tingchao.post import Post, Reject
from tingchao.storage.prevalence import recount_prevalence

_LOOKUP_CHUNK = 5000


@dataclass
class Commit:
    posts_so_far: int
    clock: float
    changes: Changes
    posts: Sequence[Post] = ()
    recrawls: Sequence[Post] = ()
    rejects: Sequence[Reject] = ()
    log: list[bytes] = field(default_factory=list)
    checkpoint: bytes | None = None  # stands for the whole log up to and including this commit


class Writer:
    """The only writer of its database. Opening it discards whatever a killed one left uncommitted."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._last: int = client.query("SELECT max(commit) FROM commits").result_rows[0][0]
        tables = client.query(
            "SELECT name FROM system.tables WHERE database = currentDatabase() AND engine = 'MergeTree' "
            "AND name != 'schema_version'"
        )
        for (table,) in tables.result_rows:
            values = {"table": table, "last": self._last}
            if client.command("SELECT count() FROM {table:Identifier} WHERE commit > {last:UInt64}", values):
                discard = "ALTER TABLE {table:Identifier} DELETE WHERE commit > {last:UInt64}"
                client.command(discard, values, settings={"mutations_sync": 1})

    def read_checkpoint(self) -> bytes | None:
        query = "SELECT state FROM checkpoints WHERE commit = (SELECT max(commit) FROM checkpoints)"
        return next(self._blobs(query), None)

    def read_log(self) -> Iterator[bytes]:
        """The entries after the checkpoint."""
        return self._blobs(
            "SELECT entry FROM tracker_log WHERE commit > (SELECT max(commit) FROM checkpoints) "
            "ORDER BY commit, position"
        )

    def stored_copies(self, ids: Sequence[str]) -> dict[str, tuple[datetime, str]]:
        """The time and text of those that are stored."""
        query = "SELECT id, created_at, text FROM post_rows WHERE id IN {keys:Array(String)}"
        return {row[0]: (row[1], row[2]) for row in self._look_up(query, ids)}

    def commit(self, commit: Commit) -> None:
        """All of it becomes visible, or none. After an exception, open a new Writer."""
        changes = commit.changes
        self._insert("post_rows", [(p.id, p.created_at, p.text, p.raw_text, p.author, p.region) for p in commit.posts])
        engagement = [_engagement(post) for post in commit.posts] + self._risen_engagement(commit)
        self._insert("engagement_rows", engagement)
        assignments = [(a.id, _ticks(a.created_at), a.topic, a.first_topic) for a in changes.assignments.values()]
        self._insert("assignment_rows", assignments)
        touched = [row[1] for row in engagement] + [row[1] for row in assignments]
        recount_prevalence(self._client, self._last + 1, touched)
        self._insert("merge_rows", self._final_survivors(changes.merges))
        self._insert_descriptions(changes)
        self._insert("reject_rows", self._new_rejects(commit.rejects))
        if commit.checkpoint:
            self._insert("checkpoints", [(commit.checkpoint,)])
        else:
            self._insert("tracker_log", list(enumerate(commit.log)))
        self._client.insert("commits", [(self._last + 1, commit.posts_so_far, _ticks(commit.clock))])
        self._last += 1
        if commit.checkpoint:
            self._drop_superseded()

    def _insert_descriptions(self, changes: Changes) -> None:
        self._insert(
            "topic_rows",
            [(t.id, t.label, t.keywords, t.state, t.story, _ticks(t.born_at)) for t in changes.topics.values()],
        )
        self._insert("keyword_rows", map(_keyword_row, changes.keywords))
        events = enumerate(changes.lineage)
        self._insert("lineage_rows", [(_ticks(e.at), e.event, e.topic, e.other, position) for position, e in events])
        self._insert(
            "alert_rows",
            [
                (a.id, a.kind, _ticks(a.at), a.topic, a.post_ids, a.first_post, a.posts, a.authors, a.reason)
                for a in changes.alerts
            ],
        )

    def _risen_engagement(self, commit: Commit) -> list[tuple[Any, ...]]:
        """Counts only rise, so files can be read in any order, and again. The first copy fixes time and author."""
        recrawls = [post for post in commit.recrawls if post.has_counts]
        query = """
            SELECT id, toUnixTimestamp64Milli(created_at), any(author_key), max(reposts), max(comments), max(likes)
            FROM engagement_rows
            WHERE (created_at, id) IN (SELECT created_at, id FROM post_rows WHERE id IN {keys:Array(String)})
            GROUP BY created_at, id"""
        known = {row[0]: tuple(row) for row in self._look_up(query, list({post.id for post in recrawls}))}
        known |= {post.id: _engagement(post) for post in commit.posts}
        return [
            (*known[post.id][:3], *_counts(post))
            for post in recrawls
            if any(
                new is not None and (old is None or new > old)
                for new, old in zip(_counts(post), known[post.id][3:], strict=True)
            )
        ]

    def _final_survivors(self, merges: dict[int, int]) -> list[tuple[int, int]]:
        query = "SELECT topic, survivor FROM merges WHERE survivor IN {keys:Array(UInt64)}"
        survivors = {row[0]: row[1] for row in self._look_up(query, list(merges))} | merges
        for topic in survivors:
            while survivors[topic] in merges:
                survivors[topic] = merges[survivors[topic]]
        return list(survivors.items())

    def _new_rejects(self, rejects: Sequence[Reject]) -> list[tuple[str, str, int, str, str]]:
        keyed = {_reject_key(reject): reject for reject in rejects}
        query = "SELECT key FROM reject_rows WHERE key IN {keys:Array(String)}"
        stored = {row[0] for row in self._look_up(query, list(keyed))}
        return [(key, r.source, r.line, r.reason, r.raw) for key, r in keyed.items() if key not in stored]

    def _drop_superseded(self) -> None:
        self._client.command("TRUNCATE TABLE tracker_log")
        older = self._client.query("SELECT commit FROM checkpoints WHERE commit < {last:UInt64}", {"last": self._last})
        for (number,) in older.result_rows:
            self._client.command("ALTER TABLE checkpoints DROP PARTITION {number:UInt64}", {"number": number})

    def _insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        if numbered := [(*row, self._last + 1) for row in rows]:
            self._client.insert(table, numbered)

    def _look_up(self, query: str, keys: Sequence[object]) -> Iterator[Sequence[Any]]:
        for start in range(0, len(keys), _LOOKUP_CHUNK):
            yield from self._client.query(query, {"keys": list(keys[start : start + _LOOKUP_CHUNK])}).result_rows

    def _blobs(self, query: str) -> Iterator[bytes]:
        return (row[0] for row in self._client.query(query, query_formats={"String": "bytes"}).result_rows)


def _ticks(seconds: float) -> int:
    return round(seconds * 1000)


def _keyword_row(window: WindowKeywords) -> tuple[object, ...]:
    weights = [round(weight, 4) for weight in window.weights.values()]
    return window.topic, int(window.start), window.sampled_posts, list(window.weights), weights


def _reject_key(reject: Reject) -> str:
    """The same when a file is read again, even from another folder."""
    identity = f"{PurePath(reject.source).name}:{reject.line}:{reject.raw}"
    return hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()


def _counts(post: Post) -> tuple[int | None, int | None, int | None]:
    return post.reposts, post.comments, post.likes


def _engagement(post: Post) -> tuple[Any, ...]:
    return post.id, _ticks(post.created_at.timestamp()), post.author_key, *_counts(post)
