"""What `fused` and `glmtopic` share: UMAP and HDBSCAN over the distinct texts."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from tingchao.errors import InputError
from tingchao.models import clustering
from tingchao.models.clustering import MIN_CLUSTER_SIZE, MIN_POINTS, NOISE, Neighbours
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.outcome import UNASSIGNED, blocks, mixtures
from tingchao.study.methods.themes import themes_of, votes_of
from tingchao.study.options import Options

_SMALLEST_CLUSTER = 3
_SHARPNESS = 3


def distinct(passages: Passages) -> tuple[np.ndarray, np.ndarray]:
    """One position for each different text, and for each passage the place of its text among those.

    UMAP would tear a crowd of copies into several clusters.
    """
    _, firsts, places = np.unique(np.array(passages.texts, object), return_index=True, return_inverse=True)
    if len(firsts) < MIN_POINTS:
        raise InputError(f"There are {len(firsts)} different texts, and clustering needs {MIN_POINTS}. Add documents.")
    order = np.random.default_rng(0).permutation(len(firsts))
    return firsts[order], np.argsort(order)[places]


def neighbours(similarities: Callable[[slice], np.ndarray], count: int, passages: Passages) -> Neighbours:
    """`similarities` gives those of a block of the points to all."""
    found = []
    for block in blocks(count):
        passages.progress.step("Finding neighbours", block.start, count)
        distances = np.maximum(1 - similarities(block), 1e-6, dtype=np.float32)
        np.fill_diagonal(distances[:, block], 0)
        found.append(clustering.nearest_neighbours(distances))
    positions, nearest = map(np.vstack, zip(*found, strict=True))
    return positions, nearest


def propose(coordinates: np.ndarray, copies: np.ndarray, options: Options) -> tuple[np.ndarray, int]:
    """Each point's cluster, and the least size of one: smaller than usual if that is what gives enough of them."""
    for size in range(MIN_CLUSTER_SIZE, _SMALLEST_CLUSTER - 1, -1):
        clusters = clustering.fit_hdbscan(coordinates, size).labels_.copy()
        if clusters.max() + 1 >= max(options.counts, default=2):
            break
    crowds = (clusters == NOISE) & (copies >= MIN_CLUSTER_SIZE)
    clusters[crowds] = clusters.max() + 1 + np.arange(crowds.sum())
    check_any(clusters)
    return clusters, size


def check_any(clusters: np.ndarray) -> None:
    if clusters.max() == NOISE:
        raise InputError("The documents form no clusters. Add documents, or try --model keynmf with --topics N.")


def themes(found: np.ndarray, passages: Passages, options: Options) -> np.ndarray:
    """For each cluster, given each passage's. Without a number of topics, each is a theme of its own."""
    return themes_of(found, passages.presence, votes_of(passages), max(options.counts, default=found.max() + 1))


def soft_weights(similarities: np.ndarray, topics: np.ndarray) -> csr_array:
    """From similarities to each topic. A passage's own topic comes first, whatever else it resembles."""
    strengths = np.maximum(similarities, 0) ** _SHARPNESS
    assigned = np.flatnonzero(topics != UNASSIGNED)
    strengths[assigned, topics[assigned]] = 1.01 * strengths[assigned].max(axis=1) + 1e-12
    return mixtures(strengths)
