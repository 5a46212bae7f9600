"""Posts and the Tracker's changes as the rows of tables.sql, without their last column, the commit's number."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import PurePath

import numpy as np
import pyarrow as pa

from tingchao.core.batch import Batch, Column
from tingchao.core.changes import Alert, StoryDescription, StoryEvent, TopicDescription, WindowKeywords
from tingchao.core.post import Reject
from tingchao.storage.store import ticks
from tingchao.storage.word_index import BLOCK_POSTS
from tingchao.storage.write.cache import WriterCache

Rows = Iterator[tuple[object, ...]]

INSERT_ROWS = 50_000
TIME = pa.timestamp("ms", "UTC")
_UNKNOWN = {"String": "", "Int64": -1, "Int8": -1}  # by a column's type


def post_rows(posts: Batch, columns: Mapping[str, str], stored_before: int) -> Batch:
    """`columns` are the table's, with their types. Each is filled from the batch's column of that name."""
    blocks = np.arange(stored_before, stored_before + len(posts)) // BLOCK_POSTS
    given = posts.with_columns(created_at=time_column(posts.array("time")), block=blocks).columns
    known = {name: given[name] for name in columns if name in given}
    for name in known:
        if (unknown := _UNKNOWN.get(columns[name])) is not None:
            known[name] = known[name].cast(pa.scalar(unknown).type).fill_null(unknown)
    return Batch(pa.record_batch(known))


def time_column(seconds: np.ndarray) -> Column:
    """As `ticks` rounds them."""
    return pa.array(np.rint(seconds * 1000).astype(np.int64), TIME)


def topic_rows(topics: Iterable[TopicDescription], cache: WriterCache, clock: int, commit: int) -> Rows:
    """Lists the topics in the cache."""
    for t in topics:
        slot, looks_new = cache.describe(t)
        yield False, t.id, slot, clock, t.label, t.state, t.keywords, ticks(t.born_at), t.marks, t.summary, t.field
        if looks_new:
            yield True, t.id, commit, clock, t.label, t.state, [], 0, [], "", ""


def story_rows(stories: Iterable[StoryDescription], cache: WriterCache) -> Rows:
    return ((s.id, cache.next_story_slot(s.id), s.label, s.keywords, s.summary, s.field) for s in stories)


def story_lineage_rows(events: Iterable[StoryEvent]) -> Rows:
    return ((ticks(e.at), e.event, e.story, e.topic, e.other, e.cause, position) for position, e in enumerate(events))


def keyword_rows(windows: Iterable[WindowKeywords], cache: WriterCache, commit: int) -> Rows:
    for window in windows:
        weights = [round(weight, 4) for weight in window.weights.values()]
        keywords = int(window.start), window.sampled_posts, list(window.weights), weights
        yield cache.resolve(window.topic)[0], *keywords, window.topic, commit


def alert_rows(alerts: Iterable[Alert], messages: Iterable[Alert], now: int, *, is_replay: bool) -> Rows:
    for is_message, group in ((False, alerts), (True, messages)):
        for a in group:
            what = a.id, a.kind, ticks(a.at), a.severity, a.reason, a.reason_zh, a.topic or None
            evidence = a.post_ids, a.first_post or None, a.posts, a.authors, a.marks, a.watch or None
            # A fault is news when it is found, however old the stream's own time.
            dated = now if is_message and a.kind == "health" else ticks(a.dated or a.at)
            yield is_message, *what, *evidence, dated, is_replay


@dataclass(frozen=True, slots=True)
class ErasedReject(Reject):
    """It keeps the key of the reject that it stands for, so that one that is sent again is not counted again."""

    key: str

    @classmethod
    def of(cls, reject: Reject) -> "ErasedReject":
        return cls(reject.source, reject.line, "erased", "", reject_key(reject))


def reject_key(reject: Reject) -> str:
    """The same when a file is read again, even from another folder."""
    if isinstance(reject, ErasedReject):
        return reject.key
    identity = f"{PurePath(reject.source).name}:{reject.line}:{reject.raw}"
    return hashlib.blake2b(identity.encode(), digest_size=12).hexdigest()
