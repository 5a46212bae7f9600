"""What `fused` and `glmtopic` share: UMAP and HDBSCAN over a whole corpus, and topics made of their clusters."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.sparse import csr_array

from tingchao.errors import InputError
from tingchao.models import clustering
from tingchao.models.clustering import MIN_CLUSTER_SIZE, MIN_POINTS, NOISE, Neighbours
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.outcome import KEPT_WORDS, UNASSIGNED, Keywords, blocks, mixtures
from tingchao.study.options import Options
from tingchao.text.ctfidf import ClassTfidf

_SMALLEST_CLUSTER = 3
_SHARPNESS = 3


def distinct(passages: Passages, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """One position for each different text, and for each passage the place of its text among those.

    UMAP would tear a crowd of copies into several clusters. The order is the seed's, and so then is the layout.
    """
    _, firsts, places = np.unique(np.array(passages.texts, object), return_index=True, return_inverse=True)
    if len(firsts) < MIN_POINTS:
        raise InputError(f"There are {len(firsts)} different texts, and clustering needs {MIN_POINTS}. Add documents.")
    order = np.random.default_rng(seed).permutation(len(firsts))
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


def joined(cosines: np.ndarray, options: Options) -> np.ndarray:
    """A topic for each cluster, by Ward's linkage, which unlike the average one grows no single giant."""
    if len(cosines) <= max(options.counts, default=len(cosines)):
        return np.arange(len(cosines))
    distances = np.sqrt(np.maximum(1 - cosines[np.triu_indices(len(cosines), 1)], 0))
    return np.asarray(cut_tree(linkage(distances, "ward"), options.counts[0]).ravel())


def soft_weights(similarities: np.ndarray, topics: np.ndarray) -> csr_array:
    """From similarities to each topic. A passage's own topic comes first, whatever else it resembles."""
    strengths = np.maximum(similarities, 0) ** _SHARPNESS
    assigned = np.flatnonzero(topics != UNASSIGNED)
    strengths[assigned, topics[assigned]] = 1.01 * strengths[assigned].max(axis=1) + 1e-12
    return mixtures(strengths)


def class_keywords(passages: Passages, topics: np.ndarray, count: int) -> Keywords:
    classes = word_counts(passages, topics, count, np.ones(len(topics)))
    weighting = ClassTfidf(classes)
    return [weighting.top(counts, KEPT_WORDS) for counts in classes]


def word_counts(passages: Passages, topics: np.ndarray, count: int, votes: np.ndarray) -> Keywords:
    """A word gets a text's vote once, so that neither a long post nor its copies write a topic's keywords."""
    classes = [defaultdict[str, float](float) for _ in range(count)]
    texts = zip(topics.tolist(), map(tuple, passages.words), strict=True)
    for (topic, words), vote in dict(zip(texts, votes.tolist(), strict=True)).items():
        for word in dict.fromkeys(words) if topic != UNASSIGNED else ():
            classes[topic][word] += vote
    return list(map(dict, classes))
