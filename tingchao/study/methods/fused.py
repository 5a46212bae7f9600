"""The study's default model: UMAP and HDBSCAN propose clusters, and cohesion decides who is in them."""

import msgspec
import numpy as np
from scipy.sparse import csr_array, vstack

from tingchao.models import clustering
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods import clusters, outcome, subjects
from tingchao.study.methods.fused_space import Points, Space
from tingchao.study.methods.outcome import UNASSIGNED, Outcome, Placement, blocks
from tingchao.study.options import Options

_CLUSTER_SIMILARITY = 0.15
_LEAST_MEMBERS = 5


class Fused(msgspec.Struct, tag="fused"):
    space: Space
    centres: Points
    least_similarity: float

    def place(self, passages: Passages) -> Placement:
        return self.place_points(self.space.points(passages))[0]

    def place_points(self, points: Points) -> tuple[Placement, np.ndarray]:
        """With each point's similarity to the nearest topic."""
        topics, weights, nearest = np.empty(len(points), int), [], np.empty(len(points))
        for block in blocks(len(points)):
            similarities = points[block].similarities(self.centres)
            topics[block], nearest[block] = _nearest(similarities, self.least_similarity), similarities.max(axis=1)
            weights.append(clusters.soft_weights(similarities, topics[block]))
        return Placement(topics, csr_array(vstack(weights))), nearest


class Fitter:
    def __init__(self, passages: Passages, options: Options) -> None:
        self._passages, (firsts, places) = passages, clusters.distinct(passages)
        self._space, self._everything = Space.fit(passages, firsts, is_timed=options.time_factor)
        self._points, self._places = self._everything[firsts], places
        self._neighbours = clusters.neighbours(
            lambda block: self._points[block].similarities(self._points), len(firsts), passages
        )

    def __call__(self, options: Options) -> Outcome[Fused]:
        copies, coordinates = np.bincount(self._places), clustering.layout(self._neighbours, random_state=options.seed)
        proposed, least_size = clusters.propose(coordinates, copies, options)
        found = _cohesive(self._points, proposed, copies, min(least_size, _LEAST_MEMBERS))
        model = Fused(self._space, self._points.centres(found), _CLUSTER_SIMILARITY)
        themes = clusters.themes(found[self._places], self._passages, options)
        unjoined, themes, model.centres = themes[themes < 0], themes[themes >= 0], model.centres[themes >= 0]
        placement, nearest = model.place_points(self._everything)
        if len(used := np.unique(placement.topics[placement.topics != UNASSIGNED])) < len(model.centres):
            model.centres, themes = model.centres[used], np.unique(themes[used], return_inverse=True)[1]
            placement, nearest = model.place_points(self._everything)
        return Outcome(model, placement, nearest, themes=np.append(themes, unjoined))


def fitter(passages: Passages, options: Options) -> outcome.Fitter:
    wants_themes = options.counts and options.counts[0] <= subjects.MOST_THEMES and not options.time_factor
    return subjects.Fitter(passages, options) if wants_themes else Fitter(passages, options)


def _cohesive(points: Points, proposed: np.ndarray, copies: np.ndarray, least_members: int) -> np.ndarray:
    """Each point goes to the nearest cluster that it is like enough, and a cluster that few are like is dissolved."""
    centres, found = points.centres(proposed), np.empty(len(points), int)
    own = np.zeros(len(points))
    members = np.flatnonzero(proposed >= 0)
    for block in blocks(len(members)):
        at = members[block]
        own[at] = points[at].similarities(centres)[np.arange(len(at)), proposed[at]]
    # A point is judged by its cluster's other members, or any handful of strangers would seem to cohere.
    length = np.bincount(proposed[members], own[members])[proposed]  # of the cluster's sum
    apart = (own * length - 1) / np.sqrt(np.maximum(length**2 - 2 * own * length + 1, 1e-6))
    apart[copies >= clustering.MIN_CLUSTER_SIZE] = own[copies >= clustering.MIN_CLUSTER_SIZE]
    for block in blocks(len(points)):
        similarities, inside = points[block].similarities(centres), np.flatnonzero(proposed[block] >= 0)
        similarities[inside, proposed[block][inside]] = apart[block][inside]
        found[block] = _nearest(similarities, _CLUSTER_SIMILARITY)
    kept = np.flatnonzero(np.bincount(found[found >= 0], copies[found >= 0]) >= least_members)
    found = np.where(np.isin(found, kept), np.searchsorted(kept, found), UNASSIGNED)
    clusters.check_any(found)
    return found


def _nearest(similarities: np.ndarray, least: float) -> np.ndarray:
    return np.where(similarities.max(axis=1) >= least, similarities.argmax(axis=1), UNASSIGNED)
