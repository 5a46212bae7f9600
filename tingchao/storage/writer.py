"""Numbered commits. Every row carries its commit's number and the commit's own row is written last."""

import hashlib
import time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import PurePath
from typing import Any

from tingchao.changes import Alert, Changes, WindowKeywords
from tingchao.errors import StorageError
from tingchao.post import Copy, Post, Reject
from tingchao.storage.lease import Lease
from tingchao.storage.prevalence import recount_prevalence
from tingchao.storage.store import COMMITTED, Store, look_up, ticks

_COMMIT = """INSERT INTO commits SELECT {epoch:UInt32}, {commit:UInt64}, {posts:UInt64},
    fromUnixTimestamp64Milli({clock:Int64}), fromUnixTimestamp64Milli({advanced_at:Int64}), {positions:String},
    {encoder:String}, {dimensions:UInt32}
    FROM (SELECT any(address) AS holder FROM {gate:Identifier}) WHERE length(holder) < 1e9"""
_LAST_COMMIT = """SELECT posts, toUnixTimestamp64Milli(clock) / 1000 AS clock,
    toUnixTimestamp64Milli(advanced_at) / 1000 AS advanced_at, positions, encoder, dimensions
    FROM commits ORDER BY commit DESC LIMIT 1"""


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
    recounts: Sequence["Recount"] = ()
    rejects: Sequence[Reject] = ()
    log: Sequence[bytes] = ()
    is_replay: bool = False


@dataclass(frozen=True)
class Recount:
    """Higher counts for a known post. The first copy fixes its time and author."""

    id: str
    ticks: int
    author_key: int
    counts: tuple[int | None, ...]
    gain: int = field(default=0, compare=False)


class Writer:
    """Writes under one lease. After a StorageError, take a new lease and open a new Writer."""

    def __init__(self, store: Store, lease: Lease) -> None:
        self.store, self._lease = store, lease
        self.last = self._segment = lease.epoch << 32
        # This empty commit uses the epoch up, so that no later writer can make this one's leftovers visible.
        self._publish(self.last, Standing(**next(iter(store.rows(_LAST_COMMIT)), {})))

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
        query = "SELECT id, created_at, text, author FROM post_texts WHERE id IN {keys:Array(String)}"
        return {row.pop("id"): Copy(**row) for row in look_up(self.store, query, ids)}

    def recounts(self, recrawls: Sequence[Post], new: Sequence[Post]) -> list[Recount]:
        """Counts only rise, so files can be read in any order, and again."""
        recrawls = [post for post in recrawls if post.has_counts]
        query = f"""
            SELECT id, toUnixTimestamp64Milli(created_at) AS ticks, any(e.author_key) AS author_key,
                (max(reposts), max(comments), max(likes)) AS counts
            FROM engagement_rows AS e WHERE {COMMITTED}
                AND (created_at, id) IN (SELECT created_at, id FROM post_rows WHERE id IN {{keys:Array(String)}})
            GROUP BY created_at, id"""
        known = {row["id"]: Recount(**row) for row in look_up(self.store, query, {post.id for post in recrawls})}
        known |= {post.id: _first_count(post) for post in new}
        risen = []
        for post in recrawls:
            was = known[post.id]
            pairs = list(zip(was.counts, _first_count(post).counts, strict=True))
            counts = tuple(max((count for count in pair if count is not None), default=None) for pair in pairs)
            if counts != tuple(was.counts):
                gain = sum(max(now - before, 0) for before, now in pairs if now and before is not None)
                known[post.id] = Recount(post.id, was.ticks, was.author_key, counts, gain)
                risen.append(known[post.id])
        return risen

    def topics_of(self, ids: Iterable[str]) -> dict[str, int]:
        query = """SELECT id, topic FROM assignments WHERE topic IS NOT NULL
            AND (created_at, id) IN (SELECT created_at, id FROM post_rows WHERE id IN {keys:Array(String)})"""
        return {row["id"]: row["topic"] for row in look_up(self.store, query, ids)}

    def commit(self, commit: Commit) -> None:
        """All of it becomes visible, or none."""
        changes, now = commit.changes, ticks(time.time())
        posts = [
            (p.id, p.created_at, p.text, p.raw_text, p.author or "", p.region or "", p.repost_of) for p in commit.posts
        ]
        self._insert("post_rows", posts)
        counts = [*map(_first_count, commit.posts), *commit.recounts]
        self._insert("engagement_rows", [(c.id, c.ticks, c.author_key, *c.counts) for c in counts])
        assignments = [(a.id, ticks(a.created_at), a.topic, a.first_topic) for a in changes.assignments.values()]
        self._insert("assignment_rows", assignments)
        recount_prevalence(self.store, self.last + 1, [c.ticks for c in counts] + [row[1] for row in assignments])
        self._insert("merge_rows", self._final_survivors(changes.merges))
        self._insert_descriptions(changes, now)
        self._insert("alert_rows", map(_alert_row, changes.alerts))
        # A fault is news when it is found, however old the stream's own time.
        dated = ((message, now if message.kind == "health" else ticks(message.at)) for message in changes.messages)
        self._insert("message_rows", [(*_alert_row(message), at, commit.is_replay) for message, at in dated])
        self._insert("reject_rows", [(*row, now) for row in self._new_rejects(commit.rejects)])
        self._insert("tracker_log", [(self._segment, position, entry) for position, entry in enumerate(commit.log)])
        self._publish(self.last + 1, commit.standing)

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

    def _publish(self, number: int, standing: Standing) -> None:
        times = {"clock": ticks(standing.clock), "advanced_at": ticks(standing.advanced_at)}
        lease = {"epoch": self._lease.epoch, "gate": self._lease.gate}
        self.store.execute(_COMMIT, commit=number, **asdict(standing) | times | lease)
        self.last, self.standing = number, standing

    def _last_checkpoint(self) -> int:
        return int(self.store.rows("SELECT max(commit) AS last FROM checkpoints")[0]["last"])

    def _insert_descriptions(self, changes: Changes, now: int) -> None:
        topics = changes.topics.values()
        self._insert(
            "topic_rows", [(t.id, t.label, t.keywords, t.state, t.story, ticks(t.born_at), t.marks) for t in topics]
        )
        self._insert("keyword_rows", map(_keyword_row, changes.keywords))
        events = enumerate(changes.lineage)
        self._insert("lineage_rows", [(ticks(e.at), e.event, e.topic, e.other, position) for position, e in events])
        self._insert("edit_rows", [(edit.topic, edit.name, edit.muted, now) for edit in changes.edits])
        self._insert("watch_rows", changes.watches.items())

    def _final_survivors(self, merges: dict[int, int]) -> list[tuple[int, int]]:
        query = "SELECT topic, survivor FROM merges WHERE survivor IN {keys:Array(UInt64)}"
        survivors = {row["topic"]: row["survivor"] for row in look_up(self.store, query, merges)} | merges
        # An analyst may have merged the survivor into a topic that the Tracker no longer holds.
        query = "SELECT topic, survivor FROM merges WHERE topic IN {keys:Array(UInt64)}"
        onward = {row["topic"]: row["survivor"] for row in look_up(self.store, query, set(merges.values()))} | merges
        for topic in survivors:
            while survivors[topic] in onward:
                survivors[topic] = onward[survivors[topic]]
        return list(survivors.items())

    def _new_rejects(self, rejects: Sequence[Reject]) -> list[tuple[str, str, int, str, str]]:
        keyed = {_reject_key(reject): reject for reject in rejects}
        query = f"SELECT key FROM reject_rows WHERE key IN {{keys:Array(String)}} AND {COMMITTED}"
        stored = {row["key"] for row in look_up(self.store, query, keyed)}
        return [(key, r.source, r.line, r.reason, r.raw) for key, r in keyed.items() if key not in stored]

    def _insert(self, table: str, rows: Iterable[Sequence[object]]) -> None:
        if numbered := [(*row, self.last + 1) for row in rows]:
            self.store.insert(table, numbered)


def _alert_row(alert: Alert) -> tuple[Any, ...]:
    what = alert.id, alert.kind, ticks(alert.at), alert.severity, alert.reason, alert.reason_zh, alert.topic or None
    return *what, alert.post_ids, alert.first_post or None, alert.posts, alert.authors, alert.marks, alert.watch or None


def _keyword_row(window: WindowKeywords) -> tuple[object, ...]:
    weights = [round(weight, 4) for weight in window.weights.values()]
    return window.topic, int(window.start), window.sampled_posts, list(window.weights), weights


def _reject_key(reject: Reject) -> str:
    """The same when a file is read again, even from another folder."""
    identity = f"{PurePath(reject.source).name}:{reject.line}:{reject.raw}"
    return hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()


def _first_count(post: Post) -> Recount:
    counts = post.reposts, post.comments, post.likes
    return Recount(post.id, ticks(post.created_at), post.author_key, counts)
