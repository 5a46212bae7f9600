"""Raw vectors of unrelated posts all look alike. Centring and whitening them removes what they share."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
from threadpoolctl import ThreadpoolController

from tingchao.models.encoders import unit_rows

_thread_pools = cache(ThreadpoolController)  # finding them takes as long as a fit
# Products of such vectors of whole numbers are exact in float32. Otherwise a row's last bits depend on the other rows.
_LENGTH = 4000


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
        centred = unit_rows(vectors.astype(np.float32) - self.mean)
        return centred if self.matrix is None else unit_rows(np.rint(centred * _LENGTH) @ self._whole_numbers)

    @cached_property
    def _whole_numbers(self) -> np.ndarray:
        assert self.matrix is not None
        return np.asarray(np.rint(self.matrix * (_LENGTH / np.linalg.norm(self.matrix, axis=0).max())), np.float32)


def whitened(vectors: np.ndarray, whitening: Whitening | None) -> np.ndarray:
    return whitening.apply(vectors) if whitening else vectors
