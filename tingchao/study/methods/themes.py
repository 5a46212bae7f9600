"""Joins clusters into themes. Only related ones are joined, so a theme never holds what its name leaves unsaid."""

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.outcome import UNASSIGNED
from tingchao.study.methods.sparse import membership, shares_in_rows

_LEAST_RELATED = 0.07
_SMOOTHING = 0.01  # a word that fewer of a cluster's texts use says little of it


def votes_of(passages: Passages) -> np.ndarray:
    """A marked text has a say only where there is no other."""
    return np.where(passages.is_marked, 0.01, 1).astype(np.float32)


def themes_of(
    clusters: np.ndarray, presence: csr_array, votes: np.ndarray, count: int, fits: np.ndarray | float = 1.0
) -> np.ndarray:
    """A theme for each cluster. If more than `count` unrelated groups remain, the least are UNASSIGNED.

    A group counts for its texts' votes, each times how well it `fits` its cluster.
    """
    if clusters.max() < count:
        return np.arange(clusters.max() + 1)
    members = membership(clusters, clusters.max() + 1)
    members.data *= votes[members.indices] + 1e-6
    related = _relatedness(members, presence)
    tree = linkage(np.maximum(1 - related[np.triu_indices(len(related), 1)], 0), "average")
    groups = cut_tree(tree, max(count, 1 + int((tree[:, 2] > 1 - _LEAST_RELATED).sum()))).ravel()
    ranks = np.argsort(np.argsort(-np.bincount(groups, members @ (fits * np.ones(len(votes)))), kind="stable"))[groups]
    return np.where(ranks < count, ranks, UNASSIGNED)


def _relatedness(members: csr_array, presence: csr_array) -> np.ndarray:
    """The cosine of how much more than the corpus each cluster uses each word.

    As a logarithm, this goes by the company that a subject keeps, and not by the one word that all its texts have.
    """
    shares, usual = csr_array(shares_in_rows(members) @ presence), presence.mean(axis=0)
    shares.data = np.maximum(np.log((shares.data + _SMOOTHING) / (usual[shares.indices] + _SMOOTHING)), 0)
    profiles = normalize(shares)
    return np.asarray((profiles @ profiles.T).toarray())
