"""The signed rows that say where each post stands. Only the posts that a commit changes are read back."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from operator import itemgetter

from tingchao.core.batch import Batch
from tingchao.core.changes import NO_TOPIC, Assignment
from tingchao.storage.store import Row, Store, in_chunks, ticks
from tingchao.storage.write.cache import WriterCache

Counts = tuple[int | None, ...]  # reposts, comments and likes
Judgement = tuple[str, ...]  # emotion, tone and mark; each is empty where there is none
JUDGED = ("emotion", "tone", "mark")
IS_LISTED = 3  # its place in a row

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

    def arrivals(self, posts: Batch) -> Iterator[tuple[object, ...]]:
        columns = (posts[name] for name in ("id", "time", "author_key", "reposts", "comments", "likes"))
        for judgement, post_id, time, author_key, *given in zip(_judgements(posts), *columns, strict=True):
            assignment, recount = self._assignments.get(post_id), self._recounts.get(post_id)
            topic, first = (assignment.topic, assignment.first_topic) if assignment else (NO_TOPIC, NO_TOPIC)
            counts = recount.counts if recount else given
            yield ticks(time), post_id, *self._resolve(topic), first, author_key, *counts, *judgement, 1

    def revisions(self, store: Store, new: set[str], topics: Sequence[int]) -> Iterator[tuple[object, ...]]:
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


def _judgements(posts: Batch) -> Iterator[Judgement]:
    columns = ([value or "" for value in posts[name]] if name in posts else [""] * len(posts) for name in JUDGED)
    return zip(*columns, strict=True)
