"""The refit's proposal: UMAP and HDBSCAN over the fused similarity of a bounded sample of exemplars."""

import numpy as np
from scipy.sparse import csr_array

from tingchao.models.clustering import MIN_POINTS, NOISE, fit_hdbscan, layout
from tingchao.models.encoders import unit_rows
from tingchao.models.whitening import Whitening
from tingchao.tracking.clock import HOUR
from tingchao.tracking.fused.kernels import SECONDS_PER_POST
from tingchao.tracking.method import Proposal

_VECTOR_SHARE = 0.25
_TIME_FLOOR = 0.4
_BLOCK = 512


def propose(records: np.ndarray, vectors: np.ndarray, raw_vectors: np.ndarray) -> Proposal:
    whitening = Whitening.fit(raw_vectors) if raw_vectors.shape[1] and len(raw_vectors) >= MIN_POINTS else None
    clusters = np.full(len(records), NOISE)
    if len(records) >= MIN_POINTS:
        clusters = fit_hdbscan(layout(_distances(records, vectors))).labels_
    return Proposal(records["number"].copy(), clusters, whitening)


def _distances(records: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    in_use = np.arange(records["terms"].shape[1]) < records["length"][:, None]
    _, columns = np.unique(records["terms"][in_use], return_inverse=True)
    terms = csr_array((records["weights"][in_use], columns, np.cumsum([0, *records["length"]])))
    postings = terms.T.tocsr()
    units = unit_rows(vectors.astype(np.float32))
    times = (records["time"] - records["time"].min()).astype(np.float32)
    paced = ((records["number"] - records["number"].min()) * SECONDS_PER_POST).astype(np.float32)
    distances = np.empty((len(records), len(records)), np.float32)
    for start in range(0, len(records), _BLOCK):
        block = slice(start, start + _BLOCK)
        similarity = (1 - _VECTOR_SHARE) * (terms[block] @ postings).toarray() + _VECTOR_SHARE * units[block] @ units.T
        gap = np.minimum(abs(times[block, None] - times), abs(paced[block, None] - paced))
        similarity *= _TIME_FLOOR + (1 - _TIME_FLOOR) / (1 + gap / HOUR)
        distances[block] = np.maximum(1 - similarity, 1e-6)
    np.fill_diagonal(distances, 0)
    return distances
