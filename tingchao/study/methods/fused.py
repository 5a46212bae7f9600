"""The study's default model: UMAP and HDBSCAN propose clusters, and cohesion decides who is in them."""

import msgspec
import numpy as np
from scipy.sparse import csr_array, vstack

from tingchao.models import clustering
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods import clusters
from tingchao.study.methods.fused_space import Points, Space
from tingchao.study.methods.outcome import KEPT_WORDS, UNASSIGNED, Keywords, Outcome, Placement, blocks
from tingchao.study.options import Options
from tingchao.text.ctfidf import ClassTfidf

_CLUSTER_SIMILARITY = 0.15
_THEME_SIMILARITY = 0.08  # a theme is wide, and its members are further from its centre
_CORE_SIMILARITY = 0.4
_DISTINCT_ENOUGH, _EXCLUSIVITY = 0.9, 1.5
_THEME_ROUNDS = 6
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


def fit(passages: Passages, options: Options) -> Outcome[Fused]:
    firsts, places = clusters.distinct(passages, options.seed)
    space, everything = Space.fit(passages, firsts, is_timed=options.time_factor)
    points, copies = everything[firsts], np.bincount(places)
    neighbours = clusters.neighbours(lambda block: points[block].similarities(points), len(points), passages)
    passages.progress.step("Clustering")
    proposed, least_size = clusters.propose(clustering.layout(neighbours), copies, options)
    found = _cohesive(points, proposed, copies, min(least_size, _LEAST_MEMBERS))
    model = Fused(space, points.centres(found), _CLUSTER_SIMILARITY)
    if options.counts and len(model.centres) > options.counts[0]:
        themes = clusters.joined(model.centres.similarities(model.centres), options)
        model = Fused(space, _settled(points, np.append(themes, UNASSIGNED)[found]), _THEME_SIMILARITY)
    placement, nearest = model.place_points(everything)
    if len(used := np.unique(placement.topics[placement.topics != UNASSIGNED])) < len(model.centres):
        model.centres = model.centres[used]
        placement, nearest = model.place_points(everything)
    return Outcome(model, placement, _keywords(passages, placement.topics, nearest, len(used)), nearest)


def _keywords(passages: Passages, topics: np.ndarray, nearest: np.ndarray, count: int) -> Keywords:
    """c-TF-IDF, in which a topic's fringe has less say. The more keywords topics share, the less such words weigh."""
    classes = clusters.word_counts(passages, topics, count, np.minimum(nearest / _CORE_SIMILARITY, 1) ** 3)
    weighting = ClassTfidf(classes)
    plain = [word for counts in classes for word in weighting.top(counts, 10)]
    exclusivity = _EXCLUSIVITY * max(_DISTINCT_ENOUGH - len(set(plain)) / max(len(plain), 1), 0)
    return [weighting.top(counts, KEPT_WORDS, exclusivity) for counts in classes]


def _settled(points: Points, themes: np.ndarray) -> Points:
    """Their centres after some rounds of k-means. Linkage alone heaps every cluster without kin into one theme."""
    for _ in range(_THEME_ROUNDS):
        centres = points.centres(themes)
        moved = np.concatenate(
            [_nearest(points[b].similarities(centres), _THEME_SIMILARITY) for b in blocks(len(points))]
        )
        if len(np.unique(moved[moved != UNASSIGNED])) < len(centres):
            break
        themes = moved
    return points.centres(themes)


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
