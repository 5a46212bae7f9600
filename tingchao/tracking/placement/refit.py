"""The refit's proposal: UMAP and HDBSCAN over the fused similarity of a bounded sample of exemplars."""

from concurrent.futures import Executor, ThreadPoolExecutor

import numpy as np
from scipy.sparse import csr_array

from tingchao.core.compiled import compiled
from tingchao.core.time import HOUR
from tingchao.models.clustering import (
    MIN_POINTS,
    NOISE,
    QUICK_EPOCHS,
    Neighbours,
    fit_hdbscan,
    layout,
    nearest_neighbours,
)
from tingchao.models.whitening import Whitening
from tingchao.text.terms import TERM_SHIFT
from tingchao.tracking.method import Proposal
from tingchao.tracking.parameters import PLACEMENT, REFITS
from tingchao.tracking.placement.records import WEIGHT_SCALE

_BLOCK = 256


def propose(records: np.ndarray, vectors: np.ndarray, raw_vectors: np.ndarray) -> Proposal:
    clusters, has_vectors = np.full(len(records), NOISE), raw_vectors.shape[1] and len(raw_vectors) >= MIN_POINTS
    with ThreadPoolExecutor(2, "refit") as pool:
        neighbours = _neighbours(records, vectors, pool) if len(records) >= MIN_POINTS else None
        whitening = pool.submit(Whitening.fit, raw_vectors) if has_vectors else None
        if neighbours:
            clusters = fit_hdbscan(layout(neighbours, QUICK_EPOCHS)).labels_
    return Proposal(records["number"].copy(), clusters, whitening.result() if whitening else None)


def _neighbours(records: np.ndarray, vectors: np.ndarray, pool: Executor) -> Neighbours:
    in_use = np.arange(records["terms"].shape[1]) < records["length"][:, None]
    packed = records["terms"][in_use]
    _, columns = np.unique(packed >> TERM_SHIFT, return_inverse=True)
    terms = csr_array(
        ((packed & WEIGHT_SCALE).astype(np.float32) / WEIGHT_SCALE, columns, np.cumsum([0, *records["length"]]))
    )
    postings = terms.T.tocsr()
    whole_numbers = vectors.astype(np.float32)  # their products are exact, in whatever order threads add them
    scales = 1 / np.maximum(np.linalg.norm(whole_numbers, axis=1), 1)
    times, numbers = records["time"].copy(), records["number"].copy()

    def in_block(start: int) -> Neighbours:
        by_terms = (terms[start : start + _BLOCK] @ postings).toarray()
        by_vectors = whole_numbers[start : start + _BLOCK] @ whole_numbers.T
        return nearest_neighbours(_fuse(start, by_terms, by_vectors, scales, times, numbers))

    blocks = pool.map(in_block, range(0, len(records), _BLOCK))
    positions, distances = map(np.vstack, zip(*blocks, strict=True))
    return positions, distances


@compiled(nogil=True, error_model="numpy")
def _fuse(
    start: int, by_terms: np.ndarray, by_vectors: np.ndarray, scales: np.ndarray, times: np.ndarray, numbers: np.ndarray
) -> np.ndarray:
    """The distances from a block of posts, the first of which is at `start`, to all."""
    distances = np.empty_like(by_terms)
    for row in range(len(distances)):
        post = start + row
        for other in range(len(times)):
            cosine = by_vectors[row, other] * scales[post] * scales[other]
            similarity = (1 - REFITS.vector_share) * by_terms[row, other] + REFITS.vector_share * cosine
            gap = min(abs(times[post] - times[other]), abs(numbers[post] - numbers[other]) * PLACEMENT.seconds_per_post)
            distances[row, other] = max(
                1 - similarity * (REFITS.time_floor + (1 - REFITS.time_floor) * HOUR / (HOUR + gap)), 1e-6
            )
        distances[row, post] = 0
    return distances
