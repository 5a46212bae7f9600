"""The log entry that brings posts to the Tracker, and how the Tracker reads its columns."""

import msgspec
import pyarrow as pa

from tingchao.core.batch import Batch
from tingchao.models.annotators import RELEVANCE_TYPE
from tingchao.tracking.topic import Member

_READ = ("id", "time", "author_key", "engagement", "excerpt", "terms", "vector", "relevance")


class NewPosts(msgspec.Struct, frozen=True, tag="posts"):
    batch: Batch
    received_at: float = 0.0  # on the wall clock; 0 if that is not known

    @classmethod
    def of(cls, annotated: Batch, received_at: float = 0.0) -> "NewPosts":
        """Only the columns that the Tracker reads, so that the log holds no name and no whole text."""
        if "relevance" not in annotated:
            annotated = annotated.with_columns(relevance=pa.nulls(len(annotated), RELEVANCE_TYPE))
        return cls(annotated.select(_READ), received_at)


def members_of(batch: Batch, first_number: int) -> list[Member]:
    numbers = range(first_number, first_number + len(batch))
    relevances = (dict(pairs) if pairs else None for pairs in batch["relevance"])
    return list(map(Member, numbers, batch["id"], batch["time"], batch["author_key"], batch["excerpt"], relevances))


def without_watch(batch: Batch, name: str) -> Batch:
    kept = [[pair for pair in pairs or () if pair[0] != name] for pairs in batch["relevance"]]
    return batch.with_columns(relevance=pa.array(kept, RELEVANCE_TYPE))
