"""The log entry that brings posts to the Tracker, and how the Tracker reads its columns."""

from itertools import pairwise

import msgspec
import numpy as np
import pyarrow as pa

from tingchao.core.batch import Batch
from tingchao.models.annotators import RELEVANCE_TYPE
from tingchao.tracking.topic import Member

_ANNOTATED = ("id", "time", "author_key", "engagement", "excerpt", "terms", "vector", "tone", "mark")
# A reply's `anchor` is the post whose topic it goes with. That post is in this batch, or else in `anchor_topic`.
_OPTIONAL = {"relevance": RELEVANCE_TYPE, "anchor": pa.string(), "anchor_topic": pa.int64()}


class NewPosts(msgspec.Struct, frozen=True, tag="posts"):
    batch: Batch
    received_at: float = 0.0  # on the wall clock; 0 if that is not known

    @classmethod
    def of(cls, annotated: Batch, received_at: float = 0.0) -> "NewPosts":
        """Only the columns that the Tracker reads, so that the log holds no name and no whole text."""
        nulls = {name: pa.nulls(len(annotated), kind) for name, kind in _OPTIONAL.items() if name not in annotated}
        return cls(annotated.with_columns(**nulls).select([*_ANNOTATED, *_OPTIONAL]), received_at)


def members_of(batch: Batch, first_number: int) -> list[Member]:
    numbers = range(first_number, first_number + len(batch))
    columns = (batch[name] for name in ("id", "time", "author_key", "excerpt"))
    return list(map(Member, numbers, *columns, _relevances(batch), batch["tone"], map(bool, batch["mark"])))


def _relevances(batch: Batch) -> list[dict[str, float] | None]:
    """Nearly all posts score 0 for every watch. Those that score alike share one dict."""
    column = batch.arrow["relevance"]
    if column.null_count == len(column):
        return [None] * len(column)
    bounds, names = column.offsets.to_pylist(), column.keys.dictionary_encode()
    keys, scores = np.asarray(names.indices).tobytes(), np.asarray(column.items).tobytes()
    shared: dict[tuple[bytes, bytes], dict[str, float] | None] = {}
    found = []
    for row, (start, end) in enumerate(pairwise(bounds)):
        if (look := (keys[4 * start : 4 * end], scores[8 * start : 8 * end])) not in shared:
            shared[look] = dict(column[row].as_py() or ()) or None
        found.append(shared[look])
    return found


def without_watch(batch: Batch, name: str) -> Batch:
    kept = [[pair for pair in pairs or () if pair[0] != name] for pairs in batch["relevance"]]
    return batch.with_columns(relevance=pa.array(kept, RELEVANCE_TYPE))
