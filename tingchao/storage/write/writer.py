"""Numbered commits. Every row carries its commit's number and the commit's own row is written last."""

import time
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field, fields
from itertools import islice
from typing import Any

import numpy as np

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC, Changes
from tingchao.core.post import Copy, Post, Reject
from tingchao.errors import StorageError
from tingchao.storage.lease import Lease
from tingchao.storage.store import COMMITTED, WANTED_POSTS, DirectStore, in_chunks, look_up, ticks
from tingchao.storage.word_index import BLOCK_POSTS, first_unindexed, index_blocks
from tingchao.storage.write.cache import WriterCache
from tingchao.storage.write.checkpoints import last_checkpoint, read_checkpoint
from tingchao.storage.write.placements import Placements, Recount
from tingchao.storage.write.replies import anchors_in, with_replies
from tingchao.storage.write.rows import (
    INSERT_ROWS,
    alert_rows,
    keyword_rows,
    post_rows,
    reject_key,
    story_lineage_rows,
    story_rows,
    topic_rows,
)
from tingchao.storage.write.unmerging import former_parts, returning_posts

KeyedPositions = dict[tuple[str, str], str]  # as JSON, by source and key; empty for one that is dropped
_Rows = Iterable[Any]  # tuples, or else batches

_INSERTS_AT_ONCE = 4  # each spends much of its time waiting for the disk
_INDEXED_AT_ONCE = 8  # blocks
_MINUTE = 60_000
_COMMIT = """INSERT INTO commits SELECT {epoch:UInt32}, {commit:UInt64}, fromUnixTimestamp64Milli({at:Int64}),
    {posts:UInt64}, fromUnixTimestamp64Milli({clock:Int64}), fromUnixTimestamp64Milli({advanced_at:Int64}),
    {positions:String}, {is_live:Bool}, {encoder:String}, {dimensions:UInt32},
    {stored:UInt64}, {unplaced:UInt64}, {rejects:UInt64}, {highest_id:String}
    FROM (SELECT any(address) AS holder FROM {gate:Identifier}) WHERE length(holder) < 1e9"""
_LAST_COMMIT = """SELECT * EXCEPT (epoch, commit, at) REPLACE (
        toUnixTimestamp64Milli(clock) / 1000 AS clock, toUnixTimestamp64Milli(advanced_at) / 1000 AS advanced_at)
    FROM commits ORDER BY commit DESC LIMIT 1"""
# Harmless if the client sends it again: the view picks one row for each window.
_INHERIT_KEYWORDS = f"""INSERT INTO keyword_rows
    SELECT transform(k.topic, {{topics:Array(UInt64)}}, {{survivors:Array(UInt64)}}, k.topic), start, sampled_posts,
        keywords, weights, described, described_in, {{commit:UInt64}}
    FROM keyword_rows AS k WHERE k.topic IN {{topics:Array(UInt64)}} AND {COMMITTED}
        AND (described = k.topic OR (described, k.topic) IN (SELECT topic, survivor FROM merges))
    ORDER BY sampled_posts DESC, described_in DESC, described DESC LIMIT 1 BY k.topic, start"""


@dataclass(frozen=True)
class StreamState:
    """How far the stream has come. It is stored in each commit's own row."""

    posts: int = 0
    clock: float = 0.0
    advanced_at: float = 0.0  # on the wall clock, when a post or a tick last moved the stream's
    positions: str = "{}"  # each source's by its name, as JSON
    encoder: str = ""  # for readers, who need not unpack the checkpoint
    dimensions: int = 0
    is_live: bool = False  # live posts have come unasked, so time passes in `serve` whatever its sources are


@dataclass
class _Totals:
    """The writer's own part of a commit's row."""

    stored: int = 0
    unplaced: int = 0  # the posts that were in no listed topic when they were stored
    rejects: int = 0
    highest_id: str = ""


@dataclass
class Commit:
    stream_state: StreamState
    changes: Changes
    posts: Batch = field(default_factory=lambda: Batch.of([]))
    recounts: Sequence[Recount] = ()
    rejects: Sequence[Reject] = ()
    log: Sequence[bytes] = ()
    is_replay: bool = False
    judged: Batch | None = None  # stored posts, with the tone that they lacked
    keyed: KeyedPositions = field(default_factory=dict)


class Writer:
    """Writes under one lease. After a StorageError, take a new lease and open a new Writer."""

    def __init__(self, store: DirectStore, lease: Lease) -> None:
        self.store, self._lease = store, lease
        self.last = self._segment = lease.epoch << 32
        last = next(iter(store.rows(_LAST_COMMIT)), {})
        self._totals = _Totals(**{own.name: last.pop(own.name, own.default) for own in fields(_Totals)})
        # This empty commit uses the epoch up, so that no later writer can make this one's leftovers visible.
        self._publish(self.last, StreamState(**last), ticks(time.time()))
        self._cache = WriterCache(store)
        self._post_columns = {row["name"]: row["type"] for row in store.rows("DESCRIBE post_rows")[:-1]}
        self._has_replies = bool(store.rows("SELECT 1 FROM reply_rows LIMIT 1"))
        self._indexed_blocks, self._reported_minute = first_unindexed(store), 0

    def read_state(self) -> tuple[bytes, list[bytes]]:
        """The checkpoint, which is empty in a new database, and the log after it."""
        number = last_checkpoint(self.store)
        state = read_checkpoint(self.store, number)
        query = f"""SELECT entry AS blob FROM tracker_log WHERE commit > {{n:UInt64}} AND commit > segment
            AND {COMMITTED} ORDER BY commit, position"""
        log = [row["blob"] for row in self.store.rows(query, n=number)]
        if number != last_checkpoint(self.store):
            raise StorageError("The previous writer stored a checkpoint while the log was being read.")
        return state, log

    def positions_of(self, source: str) -> dict[str, str]:
        query = f"""SELECT key, argMax(position, commit) AS latest FROM position_rows
            WHERE source = {{source:String}} AND {COMMITTED} GROUP BY key HAVING latest != ''"""
        return {row["key"]: row["latest"] for row in self.store.rows(query, source=source)}

    def stored_copies(self, ids: list[str]) -> dict[str, Copy]:
        """Most ids are new. Weibo's rise with time, which often says so, and otherwise the index alone does."""
        query, highest = "SELECT id FROM post_rows WHERE id IN {keys:Array(String)}", self._totals.highest_id
        seen = {row["id"] for row in look_up(self.store, query, [key for key in ids if key <= highest])}
        query = "SELECT id, created_at, text, author, raw_text FROM post_texts WHERE id IN {keys:Array(String)}"
        return {row.pop("id"): Copy(**row) for row in look_up(self.store, query, seen)}

    def recounts(self, recrawls: Sequence[Post], new: Sequence[Post]) -> list[Recount]:
        """Counts only rise, so files can be read in any order, and again."""
        recrawls = [post for post in recrawls if post.has_counts]
        ids = {post.id for post in recrawls}
        query = f"""SELECT id, toUnixTimestamp64Milli(created_at) AS ticks, (reposts, comments, likes) AS counts
            FROM placements WHERE {WANTED_POSTS}"""
        known = {row["id"]: Recount(**row) for row in look_up(self.store, query, ids)}
        known |= {post.id: _first_count(post) for post in new if post.id in ids}
        risen = []
        for post in recrawls:
            was = known[post.id]
            pairs = list(zip(was.counts, _first_count(post).counts, strict=True))
            counts = tuple(max((count for count in pair if count is not None), default=None) for pair in pairs)
            if counts != tuple(was.counts):
                gain = sum(max(now - before, 0) for before, now in pairs if now and before is not None)
                known[post.id] = Recount(post.id, was.ticks, counts, gain)
                risen.append(known[post.id])
        return risen

    def topics_of(self, ids: Iterable[str]) -> dict[str, int]:
        query = f"SELECT id, topic FROM placements WHERE topic != 0 AND {WANTED_POSTS}"
        return {row["id"]: row["topic"] for row in look_up(self.store, query, ids)}

    def commit(self, commit: Commit) -> None:
        """All of it becomes visible, or none."""
        changes, now, totals = commit.changes, ticks(time.time()), self._totals
        merged = self._cache.merge(changes.merges)
        tables = self._tables(commit, merged, now)
        if now // _MINUTE != self._reported_minute:
            self._reported_minute, stream_state = now // _MINUTE, commit.stream_state
            tables["health_rows"] = [
                (now, stream_state.posts, ticks(stream_state.clock), totals.rejects, totals.unplaced)
            ]
        with ThreadPoolExecutor(_INSERTS_AT_ONCE, "insert") as pool:
            list(pool.map(self._insert, tables, tables.values()))
        for topics in in_chunks(merged):
            survivors = [merged[topic] for topic in topics]
            self.store.execute(_INHERIT_KEYWORDS, topics=topics, survivors=survivors, commit=self.last + 1)
        self._publish(self.last + 1, commit.stream_state, now)
        self._cache.note_commit(self.last)
        if len(full := range(self._indexed_blocks, totals.stored // BLOCK_POSTS)) >= _INDEXED_AT_ONCE:
            index_blocks(self.store, full)
            self._indexed_blocks = full.stop

    def start_segment(self) -> int:
        """Call it when the state as of the last commit is packed, and give the number to `store_checkpoint`."""
        self._segment = self.last
        return self.last

    def _publish(self, number: int, stream_state: StreamState, now: int) -> None:
        times = {"at": now, "clock": ticks(stream_state.clock), "advanced_at": ticks(stream_state.advanced_at)}
        lease = {"epoch": self._lease.epoch, "gate": self._lease.gate}
        self.store.execute(_COMMIT, commit=number, **asdict(stream_state) | asdict(self._totals) | times | lease)
        self.last, self.stream_state = number, stream_state

    def _tables(self, commit: Commit, merged: Mapping[int, int], now: int) -> dict[str, _Rows]:
        """Each table's rows, the slowest first. Brings the cache and the totals up to date."""
        changes, posts, cache, totals = commit.changes, commit.posts, self._cache, self._totals
        promoted = set(cache.unlisted(changes.topics))
        topics = list(topic_rows(changes.topics.values(), cache, ticks(commit.stream_state.clock), self.last + 1))
        ids, anchors, assignments = set(posts["id"]), anchors_in(posts), changes.assignments
        unmerged: dict[int, int] = {}
        for topic, survivor in changes.unmerges.items():
            unmerged |= cache.unmerge(topic, former_parts(self.store, topic))
            assignments = returning_posts(self.store, topic, survivor) | assignments
        self._has_replies |= bool(anchors)
        if self._has_replies and assignments:
            assignments = with_replies(self.store, assignments, ids, anchors, self.topics_of)
        placements = Placements(cache, assignments, commit.recounts, commit.judged)
        arrivals = placements.arrivals(posts)
        rejects = {reject_key(reject): reject for reject in commit.rejects}
        for key in self._committed("SELECT key, commit FROM reject_rows WHERE key IN {keys:Array(String)}", rejects):
            del rejects[key]
        # A log that another CPU replayed can lead the Tracker to raise a published alert again. The first stands.
        alerts = {alert.id: alert for alert in reversed(changes.alerts)}
        query = "SELECT id AS key, commit FROM alert_rows WHERE NOT is_message AND id IN {keys:Array(String)}"
        for key in self._committed(query, [key for key, alert in alerts.items() if alert.topic not in promoted]):
            del alerts[key]
        tables: dict[str, _Rows] = {
            "post_rows": [post_rows(posts, self._post_columns, totals.stored)],
            "placement_rows": placements.with_revisions(arrivals, self.store, list({*promoted, *merged})),
            "reply_rows": [(anchor, key, ticks(assignments[key].created_at)) for key, anchor in anchors.items()],
            "tracker_log": [(self._segment, position, entry) for position, entry in enumerate(commit.log)],
            "topic_rows": topics,
            "keyword_rows": keyword_rows(changes.keywords, cache, self.last + 1),
            "alert_rows": alert_rows(alerts.values(), changes.messages, now, is_replay=commit.is_replay),
            "lineage_rows": [(ticks(e.at), e.event, e.topic, e.other, n) for n, e in enumerate(changes.lineage)],
            "story_rows": list(story_rows(changes.stories.values(), cache)),
            "story_lineage_rows": story_lineage_rows(changes.story_lineage),
            "merge_rows": {**merged, **unmerged}.items(),
            "analyst_merge_rows": [*changes.analyst_merges.items(), *((topic, NO_TOPIC) for topic in changes.unmerges)],
            "position_rows": [(*key, cache.next_position_slot(key), text) for key, text in commit.keyed.items()],
            "edit_rows": [(edit.topic, edit.name, edit.muted, now) for edit in changes.edits],
            "story_name_rows": [(story, name, now) for story, name in changes.story_names.items()],
            "watch_rows": changes.watches.items(),
            "reject_rows": [(key, r.source, r.line, r.reason, r.raw, now) for key, r in rejects.items()],
        }
        totals.stored += len(posts)
        totals.unplaced += arrivals.arrow["is_listed"].false_count
        totals.rejects += len(rejects)
        totals.highest_id = max([totals.highest_id, *ids])
        return tables

    def _committed(self, query: str, keys: Iterable[str]) -> set[str]:
        return {row["key"] for row in look_up(self.store, query, keys) if self._cache.is_committed(row["commit"])}

    def _insert(self, table: str, rows: _Rows) -> None:
        number, remaining = self.last + 1, iter(rows)
        for first in remaining:
            if not isinstance(first, Batch):
                self.store.insert(table, [(*row, number) for row in (first, *islice(remaining, INSERT_ROWS - 1))])
            elif first:
                self.store.insert(table, first.with_columns(commit=np.full(len(first), number)))


def _first_count(post: Post) -> Recount:
    counts = post.reposts, post.comments, post.likes
    return Recount(post.id, ticks(post.created_at), counts)
