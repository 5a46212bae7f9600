"""Raw vectors of unrelated posts all look alike. Centring and whitening them removes what they share."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from threadpoolctl import ThreadpoolController

from tingchao.models.encoders import unit_rows

_thread_pools = cache(ThreadpoolController)  # finding them takes as long as a fit


@dataclass(frozen=True)
class Whitening:
    mean: np.ndarray
    matrix: np.ndarray | None = None

    @classmethod
    def fit(cls, vectors: np.ndarray) -> "Whitening":
        """ZCA keeps the axes, so vectors from before and after a renewal stay comparable."""
        sample = vectors.astype(np.float64)
        # Or the last bits, and in time the topics, depend on the number of cores.
        with _thread_pools().limit(limits=1, user_api="blas"):
            variances, axes = np.linalg.eigh(np.cov(sample, rowvar=False))
            # Few samples underestimate the small variances; the floor keeps that noise from being blown up.
            floor = variances.mean() * (0.1 + 200 / len(sample)) + 1e-9
            matrix = (axes / np.sqrt(variances + floor)) @ axes.T
        return cls(sample.mean(axis=0).astype(np.float32), matrix.astype(np.float32))

    @classmethod
    def centring(cls, vectors: np.ndarray) -> "Whitening":
        return cls(vectors.mean(axis=0, dtype=np.float32))

    def apply(self, vectors: np.ndarray) -> np.ndarray:
        centred = vectors.astype(np.float64) - self.mean  # in float32, a row's last bits depend on the other rows
        return unit_rows(centred if self.matrix is None else centred @ self.matrix)


def whitened(vectors: np.ndarray, whitening: Whitening | None) -> np.ndarray:
    return whitening.apply(vectors) if whitening else vectors
