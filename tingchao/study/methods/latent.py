"""Texts by their telling words and their terms, and the few directions in which those vary together (LSA)."""

import numpy as np
from scipy.sparse import csr_array, hstack
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.fused_space import VECTOR_SHARE, Points
from tingchao.study.methods.sparse import scaled_rows
from tingchao.text.keywords import worth

_WORD_SHARE = 0.6
_LEAST_WORTH = 0.1


def word_weights(passages: Passages) -> np.ndarray:
    """IDF, times the worth that a word of its kind has as a keyword."""
    rarities = np.log((len(passages) + 1) / np.maximum(passages.presence.sum(axis=0), 1))
    return np.asarray(rarities * (np.array(list(map(worth, passages.vocabulary))) + _LEAST_WORTH), np.float32)


def features(passages: Passages, points: Points, weights: np.ndarray) -> csr_array:
    """Rows of length 1 at most, whose products blend the cosine of the words with the fused similarity."""
    vector_share = (1 - _WORD_SHARE) * VECTOR_SHARE * bool(points.vectors.shape[1])
    parts = [
        normalize(passages.presence * weights) * _WORD_SHARE**0.5,
        points.terms.matrix * (1 - _WORD_SHARE - vector_share) ** 0.5,
        csr_array(points.vectors * vector_share**0.5),
    ]
    return csr_array(hstack(parts, "csr", np.float32))


def leading_axes(rows: csr_array, votes: np.ndarray, count: int) -> np.ndarray:
    """A row for each. What only a few texts share is left out, and with it most of the noise."""
    used = np.flatnonzero(rows.count_nonzero(axis=0) > 1)
    found = randomized_svd(scaled_rows(rows[:, used], np.sqrt(votes)), count, n_iter=4, random_state=0)[2]
    axes = np.zeros((len(found), rows.shape[1]), np.float32)
    axes[:, used] = found
    return axes
