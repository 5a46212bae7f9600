"""UMAP and HDBSCAN over precomputed distances. Both are imported on first use, which takes seconds."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

NOISE = -1
NEIGHBOURS = 15
MIN_CLUSTER_SIZE = 8
MIN_POINTS = 2 * NEIGHBOURS  # with fewer, everything is everything's neighbour
_DIMENSIONS = 5
_EPOCHS = 100


def layout(distances: np.ndarray) -> np.ndarray:
    """Coordinates in few dimensions for at least MIN_POINTS points. The same input gives the same output."""
    with _without_notices():
        return np.asarray(_fit_umap(distances, init="random", n_epochs=_EPOCHS).embedding_)


def fit_hdbscan(coordinates: np.ndarray, *, prediction_data: bool = False) -> Any:
    from hdbscan import HDBSCAN

    return HDBSCAN(MIN_CLUSTER_SIZE, core_dist_n_jobs=1, prediction_data=prediction_data).fit(coordinates)


class Predictor:
    """Places new points into a stored layout and its clusters, without laying the old points out again."""

    def __init__(self, distances: np.ndarray, coordinates: np.ndarray) -> None:
        with _without_notices():
            self._reducer = _fit_umap(distances, init=coordinates, n_epochs=0)
        self._reducer.embedding_ = coordinates.copy()  # fitting rescales its starting layout
        self._reducer.n_epochs = _EPOCHS
        self._clusterer = fit_hdbscan(coordinates, prediction_data=True)

    def predict(self, distances_to_fitted: np.ndarray) -> np.ndarray:
        from hdbscan import approximate_predict

        with _without_notices():
            labels, _ = approximate_predict(self._clusterer, self._reducer.transform(distances_to_fitted))
        return np.asarray(labels)


def _fit_umap(distances: np.ndarray, **options: object) -> Any:
    from umap import UMAP

    nearest = np.argpartition(distances, NEIGHBOURS, axis=1)[:, :NEIGHBOURS]
    nearest = np.take_along_axis(nearest, np.take_along_axis(distances, nearest, 1).argsort(1, kind="stable"), 1)
    return UMAP(
        n_neighbors=NEIGHBOURS,
        n_components=_DIMENSIONS,
        min_dist=0.0,
        metric="precomputed",
        precomputed_knn=(nearest.astype(np.int32), np.take_along_axis(distances, nearest, 1)),
        compatibility_layout=False,
        random_state=0,
        **options,
    ).fit(distances)


@contextmanager
def _without_notices() -> Iterator[None]:
    """Both libraries remind their callers of what a precomputed metric and a fixed seed rule out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield
