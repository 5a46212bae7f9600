"""Numbered commits. Every row carries its commit's number and the commit's own row is written last."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from itertools import chain, islice
from pathlib import PurePath
from typing import Any

from tingchao.changes import Alert, Changes, WindowKeywords
from tingchao.errors import StorageError
from tingchao.post import Copy, Post, Reject
from tingchao.storage.lease import Lease
from tingchao.storage.placements import Placements, Recount
from tingchao.storage.register import Register
from tingchao.storage.store import COMMITTED, WANTED_POSTS, Store, in_chunks, look_up, ticks
from tingchao.storage.word_index import BLOCK_POSTS, first_unindexed, index_blocks

_INSERT_ROWS = 50_000
_INDEXED_AT_ONCE = 4  # blocks
_MINUTE = 60_000
_COMMIT = """INSERT INTO commits SELECT {epoch:UInt32}, {commit:UInt64}, fromUnixTimestamp64Milli({at:Int64}),
    {posts:UInt64}, fromUnixTimestamp64Milli({clock:Int64}), {rejects:UInt64}, {unplaced:UInt64},
    fromUnixTimestamp64Milli({advanced_at:Int64}), {positions:String}, {encoder:String}, {dimensions:UInt32}
    FROM (SELECT any(address) AS holder FROM {gate:Identifier}) WHERE length(holder) < 1e9"""
_LAST_COMMIT = """SELECT posts, toUnixTimestamp64Milli(clock) / 1000 AS clock, rejects, unplaced,
    toUnixTimestamp64Milli(advanced_at) / 1000 AS advanced_at, positions, encoder, dimensions
    FROM commits ORDER BY commit DESC LIMIT 1"""
# Harmless if the client sends it again: the view picks one row for each window.
_INHERIT_KEYWORDS = f"""INSERT INTO keyword_rows
    SELECT transform(k.topic, {{topics:Array(UInt64)}}, {{survivors:Array(UInt64)}}, k.topic), start, sampled_posts,
        keywords, weights, described, described_in, {{commit:UInt64}}
    FROM keyword_rows AS k WHERE k.topic IN {{topics:Array(UInt64)}} AND {COMMITTED}
    ORDER BY sampled_posts DESC, described_in DESC, described DESC LIMIT 1 BY k.topic, start"""


@dataclass(frozen=True)
class Standing:
    """How far the stream has come. It is stored in each commit's own row."""

    posts: int = 0
    clock: float = 0.0
    advanced_at: float = 0.0  # on the wall clock, when a post or a tick last moved the stream's
    positions: str = "{}"  # in Kafka, as JSON
    encoder: str = ""  # for readers, who need not unpack the checkpoint
    dimensions: int = 0


@dataclass
class Commit:
    standing: Standing
    changes: Changes
    posts: Sequence[Post] = ()
    recounts: Sequence[Recount] = ()
    rejects: Sequence[Reject] = ()
    log: Sequence[bytes] = ()
    is_replay: bool = False


class Writer:
    """Writes under one lease. After a StorageError, take a new lease and open a new Writer."""

    def __init__(self, store: Store, lease: Lease) -> None:
        self.store, self._lease = store, lease
        self.last = self._segment = lease.epoch << 32
        last = next(iter(store.rows(_LAST_COMMIT)), {})
        self._rejects, self._unplaced, self._reported_minute = last.pop("rejects", 0), last.pop("unplaced", 0), 0
        # This empty commit uses the epoch up, so that no later writer can make this one's leftovers visible.
        self._publish(self.last, Standing(**last), ticks(time.time()))
        self._register = Register(store)
        self._indexed_blocks = first_unindexed(store)
        query = f"SELECT count() AS posts FROM post_rows WHERE block >= {{block:UInt32}} AND {COMMITTED}"
        unindexed: int = store.rows(query, block=self._indexed_blocks)[0]["posts"]
        self._posts = self._indexed_blocks * BLOCK_POSTS + unindexed

    def read_state(self) -> tuple[bytes | None, list[bytes]]:
        """The checkpoint, and the log after it."""
        number = self._last_checkpoint()
        states = self.store.rows("SELECT state AS blob FROM checkpoints WHERE commit = {n:UInt64} LIMIT 1", n=number)
        query = f"""SELECT entry AS blob FROM tracker_log WHERE commit > {{n:UInt64}} AND {COMMITTED}
            ORDER BY commit, position"""
        log = [row["blob"] for row in self.store.rows(query, n=number)]
        if number != self._last_checkpoint():
            raise StorageError("The previous writer stored a checkpoint while the log was being read.")
        return states[0]["blob"] if states else None, log

    def stored_copies(self, ids: list[str]) -> dict[str, Copy]:
        """Most ids are new, and the index alone says so."""
        query = "SELECT id FROM post_rows WHERE id IN {keys:Array(String)}"
        seen = {row["id"] for row in look_up(self.store, query, ids)}
        query = "SELECT id, created_at, text, author FROM post_texts WHERE id IN {keys:Array(String)}"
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
        changes, now = commit.changes, ticks(time.time())
        promoted, merged = self._register.unlisted(changes.topics), self._register.merge(changes.merges)
        self._insert("merge_rows", merged.items())
        self._insert_descriptions(changes, ticks(commit.standing.clock))
        self._insert_keywords(changes.keywords, merged)
        self._insert_posts(commit, list({*promoted, *merged}))
        self._insert_events(changes, now, is_replay=commit.is_replay)
        self._insert_rejects(commit.rejects, now)
        self._insert("tracker_log", [(self._segment, position, entry) for position, entry in enumerate(commit.log)])
        if now // _MINUTE != self._reported_minute:
            self._reported_minute, standing = now // _MINUTE, commit.standing
            self._insert("health_rows", [(now, standing.posts, ticks(standing.clock), self._rejects, self._unplaced)])
        self._publish(self.last + 1, commit.standing, now)
        self._register.note_commit(self.last)
        if len(full := range(self._indexed_blocks, self._posts // BLOCK_POSTS)) >= _INDEXED_AT_ONCE:
            index_blocks(self.store, full)
            self._indexed_blocks = full.stop

    def start_segment(self) -> int:
        """Call it when the state as of the last commit is packed, and give the number to `store_checkpoint`."""
        self._segment = self.last
        return self.last

    def store_checkpoint(self, number: int, state: bytes) -> None:
        """May run beside later commits. Drops the log and the checkpoints that it replaces."""
        self.store.insert("checkpoints", [(state, number)])
        for table, column in (("tracker_log", "segment"), ("checkpoints", "commit")):
            query = f"SELECT DISTINCT {column} AS part FROM {table} WHERE {column} < {{number:UInt64}}"
            for row in self.store.rows(query, number=number):
                self.store.execute(f"ALTER TABLE {table} DROP PARTITION {{part:UInt64}}", part=row["part"])

    def _publish(self, number: int, standing: Standing, now: int) -> None:
        times = {"at": now, "clock": ticks(standing.clock), "advanced_at": ticks(standing.advanced_at)}
        totals = {"rejects": self._rejects, "unplaced": self._unplaced}
        lease = {"epoch": self._lease.epoch, "gate": self._lease.gate}
        self.store.execute(_COMMIT, commit=number, **asdict(standing) | times | totals | lease)
        self.last, self.standing = number, standing

    def _last_checkpoint(self) -> int:
        return int(self.store.rows("SELECT max(commit) AS last FROM checkpoints")[0]["last"])

    def _insert_posts(self, commit: Commit, rehomed: list[int]) -> None:
        posts = commit.posts
        self._insert("post_rows", (_post_row(post, number) for number, post in enumerate(posts, self._posts)))
        self._posts += len(posts)
        placements = Placements(self._register, commit.changes.assignments, commit.recounts)
        arrivals = list(placements.arrivals(posts))
        self._unplaced += sum(not row[3] for row in arrivals)
        self._insert("placement_rows", chain(arrivals, placements.revisions(self.store, posts, rehomed)))

    def _insert_descriptions(self, changes: Changes, clock: int) -> None:
        versions, history = [], []
        for t in changes.topics.values():
            slot, looks_new = self._register.describe(t)
            versions.append((t.id, slot, t.label, t.keywords, t.state, t.story, ticks(t.born_at), t.marks))
            if looks_new:
                history.append((t.id, clock, t.label, t.state))
        self._insert("topic_rows", versions)
        self._insert("topic_history_rows", history)

    def _insert_keywords(self, windows: list[WindowKeywords], merged: dict[int, int]) -> None:
        number = self.last + 1
        rows = ((self._register.resolve(w.topic)[0], *_keyword_row(w), w.topic, number) for w in windows)
        self._insert("keyword_rows", rows)
        for topics in in_chunks(merged):
            self.store.execute(_INHERIT_KEYWORDS, topics=topics, survivors=[merged[t] for t in topics], commit=number)

    def _insert_events(self, changes: Changes, now: int, *, is_replay: bool) -> None:
        events = enumerate(changes.lineage)
        self._insert("lineage_rows", [(ticks(e.at), e.event, e.topic, e.other, position) for position, e in events])
        self._insert("edit_rows", [(edit.topic, edit.name, edit.muted, now) for edit in changes.edits])
        self._insert("watch_rows", changes.watches.items())
        # A log that another CPU replayed can lead the Tracker to raise a published alert again. The first stands.
        alerts = {alert.id: alert for alert in reversed(changes.alerts)}
        raised = self._stored_keys("alert_rows", "id", alerts)
        self._insert("alert_rows", [_alert_row(alert) for alert in alerts.values() if alert.id not in raised])
        # A fault is news when it is found, however old the stream's own time.
        dated = ((message, now if message.kind == "health" else ticks(message.at)) for message in changes.messages)
        self._insert("message_rows", [(*_alert_row(message), at, is_replay) for message, at in dated])

    def _insert_rejects(self, rejects: Sequence[Reject], now: int) -> None:
        keyed = {_reject_key(reject): reject for reject in rejects}
        stored = self._stored_keys("reject_rows", "key", keyed)
        rows = [(key, r.source, r.line, r.reason, r.raw, now) for key, r in keyed.items() if key not in stored]
        self._rejects += len(rows)
        self._insert("reject_rows", rows)

    def _stored_keys(self, table: str, column: str, keys: Iterable[str]) -> set[str]:
        query = f"SELECT {column}, commit FROM {table} WHERE {column} IN {{keys:Array(String)}}"
        return {row[column] for row in look_up(self.store, query, keys) if self._register.is_committed(row["commit"])}

    def _insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        number, remaining = self.last + 1, iter(rows)
        while numbered := [(*row, number) for row in islice(remaining, _INSERT_ROWS)]:
            self.store.insert(table, numbered)


def _post_row(post: Post, number: int) -> tuple[object, ...]:
    who = post.author or "", post.region or ""
    return post.id, ticks(post.created_at), post.text, post.raw_text, *who, post.repost_of, number // BLOCK_POSTS


def _alert_row(alert: Alert) -> tuple[Any, ...]:
    what = alert.id, alert.kind, ticks(alert.at), alert.severity, alert.reason, alert.reason_zh, alert.topic or None
    return *what, alert.post_ids, alert.first_post or None, alert.posts, alert.authors, alert.marks, alert.watch or None


def _keyword_row(window: WindowKeywords) -> tuple[object, ...]:
    weights = [round(weight, 4) for weight in window.weights.values()]
    return int(window.start), window.sampled_posts, list(window.weights), weights


def _reject_key(reject: Reject) -> str:
    """The same when a file is read again, even from another folder."""
    identity = f"{PurePath(reject.source).name}:{reject.line}:{reject.raw}"
    return hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()


def _first_count(post: Post) -> Recount:
    counts = post.reposts, post.comments, post.likes
    return Recount(post.id, ticks(post.created_at), counts)
