"""The signed rows that say where each post stands. Only the posts that a commit changes are read back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby, islice
from operator import itemgetter

import numpy as np
import pyarrow as pa

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC, Assignment
from tingchao.storage.store import Row, Store, in_chunks, ticks
from tingchao.storage.write.cache import WriterCache
from tingchao.storage.write.rows import INSERT_ROWS, TIME, time_column

Counts = tuple[int | None, ...]  # reposts, comments and likes
Judgement = tuple[str, ...]  # emotion, tone and mark; each is empty where there is none
JUDGED = ("emotion", "tone", "mark")
_COUNTS = ("reposts", "comments", "likes")
_UNASSIGNED = Assignment("", 0.0, NO_TOPIC, NO_TOPIC)
_SCHEMA = pa.schema(
    {"created_at": TIME, "id": pa.string(), "topic": pa.int64(), "is_listed": pa.bool_()}
    | dict.fromkeys(("first_topic", "author_key", *_COUNTS), pa.int64())
    | dict.fromkeys(JUDGED, pa.string())
    | {"sign": pa.int8()}
)

# Through the view, each of these takes three times as long.
_STORED = """SELECT toUnixTimestamp64Milli(created_at) AS ticks, id, topic, is_listed, first_topic, author_key,
    (reposts, comments, likes) AS counts, (emotion, tone, mark) AS judgement, sign, commit
    FROM placement_rows WHERE {} ORDER BY id, commit, sign"""
_BY_TOPIC = _STORED.format("topic IN {keys:Array(UInt64)}")
_BY_POST = _STORED.format("ticks IN {times:Array(Int64)} AND id IN {ids:Array(String)}")


@dataclass(frozen=True)
class Recount:
    """Higher counts for a known post. The first copy fixes its time."""

    id: str
    ticks: int
    counts: Counts
    gain: int = field(default=0, compare=False)


class Placements:
    """Those of one commit. The cache must already know its merges and its new topics."""

    def __init__(
        self,
        cache: WriterCache,
        assignments: Mapping[str, Assignment],
        recounts: Sequence[Recount],
        judged: Batch | None,
    ) -> None:
        """`judged` are stored posts that have been given their tone only now."""
        self._resolve, self._is_committed, self._assignments = cache.resolve, cache.is_committed, assignments
        self._recounts = {recount.id: recount for recount in recounts}
        self._judged = (
            dict(zip(judged["id"], zip(judged["time"], _judgements(judged), strict=True), strict=True))
            if judged
            else {}
        )

    def with_revisions(self, arrivals: Batch, store: Store, topics: Sequence[int]) -> Iterator[Batch]:
        """Nearly always they fit into one batch."""
        revisions = self._revisions(store, set(arrivals["id"]), topics)
        yield Batch.concat([arrivals, _as_batch(revisions)])
        while more := _as_batch(revisions):
            yield more

    def arrivals(self, posts: Batch) -> Batch:
        ids, columns = posts["id"], posts.columns
        assigned = [self._assignments.get(post_id, _UNASSIGNED) for post_id in ids]
        topics, places = np.unique(np.array([each.topic for each in assigned], np.int64), return_inverse=True)
        resolved = np.array(list(map(self._resolve, topics.tolist())), np.int64).reshape(-1, 2)[places]
        if not self._recounts.keys().isdisjoint(ids):
            given = zip(ids, zip(*map(posts.__getitem__, _COUNTS), strict=True), strict=True)
            counts = [self._recounts[key].counts if key in self._recounts else own for key, own in given]
            columns |= dict(zip(_COUNTS, map(list, zip(*counts, strict=True)), strict=True))
        columns |= {name: columns[name].fill_null("") if name in posts else [""] * len(posts) for name in JUDGED}
        columns |= {"topic": resolved[:, 0], "is_listed": resolved[:, 1] > 0, "sign": np.ones(len(posts), np.int8)}
        columns |= {"created_at": time_column(posts.array("time")), "first_topic": [a.first_topic for a in assigned]}
        return Batch(pa.record_batch([columns[name] for name in _SCHEMA.names], _SCHEMA))

    def _revisions(self, store: Store, new: set[str], topics: Sequence[int]) -> Iterator[tuple[object, ...]]:
        """For the stored posts that moved or were recounted, and for all posts of `topics`, merged or newly listed."""
        times = {key: ticks(moved.created_at) for key, moved in self._assignments.items() if key not in new}
        times |= {key: recount.ticks for key, recount in self._recounts.items() if key not in new}
        times |= {key: ticks(time) for key, (time, _) in self._judged.items()}
        for ids in in_chunks(times):
            for row in self._current(store.rows(_BY_POST, ids=ids, times=[times[key] for key in ids])):
                yield from self._revised(row)
        for keys in in_chunks(topics):
            for row in self._current(store.stream(_BY_TOPIC, keys=keys)):  # an analyst can merge a topic of any size
                if row["id"] not in times:
                    yield from self._revised(row)

    def _current(self, rows: Iterable[Row]) -> Iterator[Row]:
        """Each post's last committed row, unless that says it has left."""
        for _, versions in groupby((row for row in rows if self._is_committed(row["commit"])), itemgetter("id")):
            *_, last = versions
            if last["sign"] > 0:
                yield last

    def _revised(self, row: Row) -> Iterator[tuple[object, ...]]:
        moved, recount = self._assignments.get(row["id"]), self._recounts.get(row["id"])
        _, judgement = self._judged.get(row["id"], (None, row["judgement"]))
        was = (row["topic"], row["is_listed"]), (*row["counts"], *row["judgement"]), -1
        counts = recount.counts if recount else row["counts"]
        now = self._resolve(moved.topic if moved else row["topic"]), (*counts, *judgement), 1
        for place, values, sign in (was, now):
            yield row["ticks"], row["id"], *place, row["first_topic"], row["author_key"], *values, sign


def _as_batch(rows: Iterator[tuple[object, ...]]) -> Batch:
    """As many as one insert takes."""
    columns = list(zip(*islice(rows, INSERT_ROWS), strict=True)) or [()] * len(_SCHEMA)
    return Batch(pa.record_batch(list(map(list, columns)), _SCHEMA))


def _judgements(posts: Batch) -> Iterator[Judgement]:
    columns = ([value or "" for value in posts[name]] if name in posts else [""] * len(posts) for name in JUDGED)
    return zip(*columns, strict=True)
