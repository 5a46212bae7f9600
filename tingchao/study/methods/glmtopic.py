"""GLMTopic (Chen, Hussain and Chen, 2025): embeddings, UMAP, HDBSCAN and c-TF-IDF. Its GLM step is the naming."""

import msgspec
import numpy as np
from scipy.sparse import csr_array, csr_matrix, vstack

from tingchao.models import clustering
from tingchao.models.clustering import NEIGHBOURS, NOISE, Neighbours
from tingchao.models.encoders import unit_rows
from tingchao.models.whitening import Whitening, whitened
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods import clusters
from tingchao.study.methods.outcome import UNASSIGNED, Outcome, Placement, blocks
from tingchao.study.methods.sparse import membership
from tingchao.study.options import Options

_COPY_DISTANCE = 1e-3


class GlmTopic(msgspec.Struct, tag="glmtopic"):
    """UMAP and HDBSCAN are rebuilt from the stored layout, which needs no pickle."""

    whitening: Whitening | None
    points: np.ndarray
    neighbours: Neighbours
    coordinates: np.ndarray
    least_size: int
    topics: np.ndarray  # of each point
    centres: np.ndarray  # of each topic

    def place(self, passages: Passages) -> Placement:
        """By `approximate_predict`. A copy of a fitted passage goes where that one went."""
        new, fitted = whitened(passages.vectors, self.whitening), self.points.astype(np.float32)
        found = [clustering.nearest_neighbours(np.maximum(1 - new[block] @ fitted.T, 0)) for block in blocks(len(new))]
        positions, distances = map(np.vstack, zip(*found, strict=True))
        topics, is_new = self.topics[positions[:, 0]], distances[:, 0] > _COPY_DISTANCE
        if is_new.any():
            predicted = self._predict((positions[is_new], distances[is_new]))
            # It calls much more noise than a fit does, and on some layouts a whole topic's newcomers.
            agreeing = (self.topics[positions[is_new]] == topics[is_new, None]).sum(axis=1)
            topics[is_new] = np.where(
                (predicted == UNASSIGNED) & (2 * agreeing > NEIGHBOURS), topics[is_new], predicted
            )
        return Placement(topics, self.weights(new, topics))

    def weights(self, points: np.ndarray, topics: np.ndarray) -> csr_array:
        mean = self.points.mean(axis=0, dtype=np.float32)  # a transformer's vectors all look alike until centred
        points, centres = unit_rows(points - mean), unit_rows(self.centres - mean)
        return csr_array(vstack([clusters.soft_weights(points[b] @ centres.T, topics[b]) for b in blocks(len(points))]))

    def _predict(self, neighbours: Neighbours) -> np.ndarray:
        known = self._as_graph(self.neighbours)
        predictor = clustering.Predictor(known.maximum(known.T), self.neighbours, self.coordinates, self.least_size)
        predicted = predictor.predict(self._as_graph(neighbours))
        topic_of = dict(zip(predictor.clusters.tolist(), self.topics.tolist(), strict=True)) | {NOISE: UNASSIGNED}
        return np.array([topic_of[cluster] for cluster in predicted.tolist()])

    def _as_graph(self, neighbours: Neighbours) -> csr_matrix:
        positions, distances = neighbours
        starts = NEIGHBOURS * np.arange(len(positions) + 1)
        return csr_matrix((distances.ravel(), positions.ravel(), starts), (len(positions), len(self.points)), copy=True)


class Fitter:
    def __init__(self, passages: Passages, _: Options) -> None:
        self._passages, (firsts, self._places) = passages, clusters.distinct(passages)
        self._whitening = Whitening.fit(passages.vectors[firsts]) if passages.is_static else None
        self._points = points = whitened(passages.vectors[firsts], self._whitening)
        self._neighbours = clusters.neighbours(lambda block: points[block] @ points.T, len(points), passages)

    def __call__(self, options: Options) -> Outcome[GlmTopic]:
        points, places = self._points, self._places
        coordinates = clustering.layout(self._neighbours, random_state=options.seed)
        found, least_size = clusters.propose(coordinates, np.bincount(places), options)
        is_kept = (themes := clusters.themes(found[places], self._passages, options)) != UNASSIGNED
        topics = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, UNASSIGNED), UNASSIGNED)[found]
        centres = _means(points, topics)
        model = GlmTopic(
            self._whitening, points.astype(np.float16), self._neighbours, coordinates, least_size, topics, centres
        )
        placement = Placement(topics[places], model.weights(points, topics)[places])
        return Outcome(model, placement, (points * centres[topics]).sum(axis=1)[places], themes=themes)


def _means(points: np.ndarray, groups: np.ndarray) -> np.ndarray:
    members = membership(groups, groups.max() + 1)
    return np.asarray(members @ points / members.sum(axis=1)[:, None])
