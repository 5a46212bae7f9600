"""The inverted index from terms to groups. Each loop's cost is capped by the constants below, whatever the history."""

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.tracking.parameters import PLACEMENT
from tingchao.tracking.placement.prefetch import prefetch
from tingchao.tracking.placement.records import gap_between, term_of, weight_of

BUCKETS = 1 << 18
POSTINGS = 16  # the groups that used a term last


@compiled()
def index(slot: int, term_limit: int, exemplars: np.ndarray, postings: np.ndarray) -> None:
    """Puts the exemplar's group at the front of the postings of its heaviest terms. Row 0 is never used."""
    exemplar = exemplars[slot]
    for k in range(min(exemplar.length, term_limit)):
        bucket, carried = term_of(exemplar.terms[k]) % BUCKETS, exemplar.row
        for position in range(POSTINGS):
            carried, postings[bucket, position] = postings[bucket, position], carried
            if carried == exemplar.row or carried == 0:
                break


@compiled()
def shortlist(
    slot: int, exemplars: np.ndarray, latest: np.ndarray, postings: np.ndarray, tally: np.ndarray
) -> np.ndarray:
    """The rows of the groups worth comparing. Stale postings can only cost a place on this list."""
    post = exemplars[slot]
    for k in range(min(post.length, PLACEMENT.asked_terms)):
        prefetch(postings, term_of(post.terms[k]) % BUCKETS)
    found, count = np.empty(PLACEMENT.asked_terms * POSTINGS + 1, postings.dtype), 0
    for k in range(min(post.length, PLACEMENT.asked_terms)):
        bucket, weight = term_of(post.terms[k]) % BUCKETS, weight_of(post.terms[k]) ** 2 + 1
        for position in range(POSTINGS):
            row = found[count] = postings[bucket, position]
            count += tally[row] == 0
            tally[row] += weight
    rows, promises = np.zeros(PLACEMENT.shortlist, np.int64), np.zeros(PLACEMENT.shortlist)
    for row in found[:count]:
        promise, tally[row] = float(tally[row]), 0
        if promise * PLACEMENT.most_pull <= promises[-1] or not latest[row].number:
            continue
        promise *= latest[row].pull * (0.3 + 0.7 / (1 + gap_between(post, latest[row]) / 3600))
        if promise <= promises[-1]:
            continue
        for position in range(PLACEMENT.shortlist):
            if promise > promises[position]:
                promise, promises[position] = promises[position], promise
                row, rows[position] = rows[position], row
    return rows[: np.count_nonzero(rows)]
