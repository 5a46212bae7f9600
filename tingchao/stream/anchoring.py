"""Tells the Tracker which new posts are replies that go with another post's topic, and which topic that is."""

from collections.abc import Callable, Iterable

import numpy as np
import pyarrow as pa

from tingchao.core.batch import Batch, ragged_column
from tingchao.storage.write.replies import anchors_in


def anchored(batch: Batch, topics_of: Callable[[Iterable[str]], dict[str, int]]) -> Batch:
    """Those replies get an `anchor` and lose their terms. Any other is placed by its own words, as every post is."""
    if not (anchors := anchors_in(batch)):
        return batch
    ids, (terms, bounds) = batch["id"], batch.ragged("terms")
    topics, lengths = topics_of(set(anchors.values()).difference(ids)), np.diff(bounds)
    placeable, usable = set(topics), list[str | None]()
    for post, length in zip(ids, lengths.tolist(), strict=True):
        usable.append(anchors[post] if anchors.get(post) in placeable else None)
        if length or usable[-1]:
            placeable.add(post)
    is_own = np.array([anchor is None for anchor in usable])
    return batch.with_columns(
        anchor=pa.array(usable, pa.string()),
        anchor_topic=pa.array([topics.get(anchor or "") for anchor in usable], pa.int64()),
        terms=ragged_column(terms[np.repeat(is_own, lengths)], np.r_[0, np.cumsum(lengths * is_own)]),
    )
