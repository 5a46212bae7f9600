"""UMAP and HDBSCAN over precomputed neighbours. Both are imported on first use, which takes seconds."""

import warnings
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from tingchao.core.compiled import compiled, compiling_less

NOISE = -1
NEIGHBOURS = 15
MIN_CLUSTER_SIZE = 8
MIN_POINTS = 2 * NEIGHBOURS  # with fewer, everything is everything's neighbour
_DIMENSIONS = 5
_LARGE = 1100  # points, for which UMAP takes other code
_EPOCHS = 100
QUICK_EPOCHS = 30  # enough where the layout only proposes


Neighbours = tuple[np.ndarray, np.ndarray]  # for each point, itself and its nearest: their positions and distances


@compiled(nogil=True)
def nearest_neighbours(distances: np.ndarray) -> Neighbours:
    """The NEIGHBOURS smallest of each row, in order. Several times quicker than partitioning."""
    positions = np.zeros((len(distances), NEIGHBOURS), np.int32)
    nearest = np.full((len(distances), NEIGHBOURS), np.inf, np.float32)
    for row in range(len(distances)):
        for column in range(distances.shape[1]):
            distance, rank = distances[row, column], NEIGHBOURS - 1
            if distance < nearest[row, rank]:
                while rank and distance < nearest[row, rank - 1]:
                    nearest[row, rank], positions[row, rank] = nearest[row, rank - 1], positions[row, rank - 1]
                    rank -= 1
                nearest[row, rank], positions[row, rank] = distance, column
    return positions, nearest


def layout(neighbours: Neighbours, epochs: int = _EPOCHS, **options: object) -> np.ndarray:
    """Coordinates in few dimensions for at least MIN_POINTS points. The same input gives the same output."""
    unused_points = np.zeros((len(neighbours[0]), 1), np.float32)
    with _without_notices():
        return np.asarray(_umap(neighbours, init="random", n_epochs=epochs, **options).fit(unused_points).embedding_)


def import_umap_for_refits() -> None:
    """Before every refit. The Tracker never shares its process with a study or with a user's program."""
    with compiling_less():
        import umap  # noqa: F401


def load_clustering() -> None:
    """Imports and compiles all that a refit needs."""
    import_umap_for_refits()
    for count in (2 * MIN_POINTS, _LARGE):
        points = np.random.default_rng(0).random((count, 1), np.float32)
        fit_hdbscan(layout(nearest_neighbours(abs(points - points.T)), QUICK_EPOCHS))


def fit_hdbscan(coordinates: np.ndarray, least_size: int = MIN_CLUSTER_SIZE, *, prediction_data: bool = False) -> Any:
    from hdbscan import HDBSCAN

    clusterer = HDBSCAN(least_size, core_dist_n_jobs=1, prediction_data=prediction_data).fit(coordinates)
    if prediction_data:
        # The library takes a cluster that no point leaves directly for one of its parts, and then misnumbers them all.
        data, labels = clusterer.prediction_data_, _labels_of_nodes(clusterer)
        data.cluster_map, data.max_lambdas = labels, dict.fromkeys(labels, 0.0) | data.max_lambdas
    return clusterer


def _labels_of_nodes(clusterer: Any) -> dict[int, int]:
    """The nodes of the condensed tree whose points are all in one cluster, each with that cluster."""
    below = defaultdict[int, set[int]](set, {point: {label} for point, label in enumerate(clusterer.labels_.tolist())})
    for parent, child, *_ in sorted(clusterer.condensed_tree_.to_numpy().tolist(), reverse=True):
        below[parent] |= below[child]
    nodes = {node: labels for node, labels in below.items() if node >= len(clusterer.labels_)}
    return {node: min(labels) for node, labels in nodes.items() if len(labels) == 1 and NOISE not in labels}


class Predictor:
    """Places new points into a stored layout and its clusters, without laying the old points out again."""

    def __init__(
        self, distances: Any, neighbours: Neighbours, coordinates: np.ndarray, least_size: int = MIN_CLUSTER_SIZE
    ) -> None:
        """Distances, here and in `predict`, are whole, or sparse with only those to neighbours."""
        with _without_notices():
            self._reducer = _umap(neighbours, metric="precomputed", init=coordinates, n_epochs=0)
            self._reducer.fit(distances)
        self._reducer.embedding_ = coordinates.copy()  # fitting rescales its starting layout
        self._reducer.n_epochs = _EPOCHS
        self._clusterer = fit_hdbscan(coordinates, least_size, prediction_data=True)
        self.clusters: np.ndarray = self._clusterer.labels_  # of the stored points

    def predict(self, distances_to_fitted: Any) -> np.ndarray:
        from hdbscan import approximate_predict

        with _without_notices():
            labels, _ = approximate_predict(self._clusterer, self._reducer.transform(distances_to_fitted))
        return np.asarray(labels)


def _umap(neighbours: Neighbours, **options: object) -> Any:
    from umap import UMAP

    usual = {"n_components": _DIMENSIONS, "min_dist": 0.0, "random_state": 0}
    return UMAP(n_neighbors=NEIGHBOURS, precomputed_knn=neighbours, compatibility_layout=False, **usual | options)


@contextmanager
def _without_notices() -> Iterator[None]:
    """Both libraries remind their callers of what a precomputed metric and a fixed seed rule out."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        yield
