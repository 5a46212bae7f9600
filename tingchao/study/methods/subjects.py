"""How `fused` finds a given number of themes: as twice as many wide clusters, of which the related ones are joined.

HDBSCAN's clusters are too narrow for this. Most texts are in none, and which there are changes with the seed.
"""

import msgspec
import numpy as np
from scipy.sparse import csr_array, vstack
from sklearn.preprocessing import normalize

from tingchao.study.corpus.passages import Passages
from tingchao.study.methods import clusters, latent
from tingchao.study.methods.directions import best_directions
from tingchao.study.methods.fused_space import Space
from tingchao.study.methods.outcome import UNASSIGNED, Outcome, Placement, blocks
from tingchao.study.methods.sparse import Stored
from tingchao.study.methods.themes import themes_of, votes_of
from tingchao.study.options import Options

MOST_THEMES = 100  # more are as narrow as HDBSCAN's clusters
_CLUSTERS_PER_THEME = 2
_AXES_PER_CLUSTER, _MOST_AXES = 2.5, 400
_TEXTS_PER_CLUSTER, _LEAST_MEMBERS = 8, 5
_NEAR_COPY = 0.55  # of the cosine of terms
_DISCOUNT = 0.9  # so 100 near copies count as 1.6 texts
_KEPT_FEATURES = 3000  # of each direction
_LEAST_SIMILARITY = 0.04
_SHARE_OF_TYPICAL = 0.22  # of its cluster's typical similarity, which a member must have


class Subjects(msgspec.Struct, tag="subjects"):
    space: Space
    word_weights: np.ndarray
    directions: Stored  # a row for each cluster
    least_similarities: np.ndarray

    def place(self, passages: Passages) -> Placement:
        return self.place_rows(latent.features(passages, self.space.points(passages), self.word_weights))[0]

    def place_rows(self, rows: csr_array) -> tuple[Placement, np.ndarray]:
        """With each one's similarity to its cluster."""
        similarities = rows @ self.directions.matrix.T.toarray()
        enough = np.where(similarities >= self.least_similarities, similarities, 0)
        topics = np.where(enough.any(axis=1), enough.argmax(axis=1), UNASSIGNED)
        weights = vstack([clusters.soft_weights(similarities[block], topics[block]) for block in blocks(len(topics))])
        return Placement(topics, csr_array(weights)), enough.max(axis=1)


class Fitter:
    def __init__(self, passages: Passages, options: Options) -> None:
        self._passages, (firsts, _) = passages, clusters.distinct(passages)
        self._space, points = Space.fit(passages, firsts, is_timed=False)
        self._word_weights = latent.word_weights(passages)
        self._rows, self._votes = latent.features(passages, points, self._word_weights), np.zeros(len(passages), "f4")
        passages.progress.step("Finding near copies")
        # A slogan or an advert that is posted in a hundred forms counts as a few texts, and so makes no theme.
        self._votes[firsts] = votes_of(passages)[firsts] / _near_copies(points[firsts].terms.matrix) ** _DISCOUNT
        self._count = max(min(_CLUSTERS_PER_THEME * options.counts[0], len(firsts) // _TEXTS_PER_CLUSTER), 2)
        passages.progress.step("Finding themes")
        axes = min(int(_AXES_PER_CLUSTER * self._count), _MOST_AXES)
        self._axes = latent.leading_axes(self._rows[firsts], self._votes[firsts], axes)
        self._points, self._firsts = self._rows[firsts] @ self._axes.T, firsts

    def __call__(self, options: Options) -> Outcome[Subjects]:
        votes = self._votes[self._firsts]
        found = best_directions(self._points, votes, self._count, options.seed)
        projections = self._points @ found.T
        nearest, lengths = projections.argmax(axis=1), np.maximum(projections.max(axis=1), 0)
        squares, sums = (np.bincount(nearest, votes * lengths**power, len(found)) for power in (2, 1))
        least = np.maximum(_SHARE_OF_TYPICAL * squares / np.maximum(sums, 1e-9), _LEAST_SIMILARITY)
        model = Subjects(self._space, self._word_weights, Stored.of(_sparse(found @ self._axes)), least)
        topics = model.place_rows(self._rows)[0].topics
        clusters.check_any(topics)
        sizes = np.bincount(topics[topics != UNASSIGNED], minlength=len(found))
        _keep(model, sizes >= min(_LEAST_MEMBERS, sizes.max()))
        placement, similarities = model.place_rows(self._rows)
        themes = themes_of(placement.topics, self._passages.presence, self._votes, options.counts[0], similarities**2)
        _keep(model, themes != UNASSIGNED)
        return Outcome(model, *model.place_rows(self._rows), themes=themes)


def _keep(model: Subjects, is_kept: np.ndarray) -> None:
    model.directions = Stored.of(model.directions.matrix[np.flatnonzero(is_kept)])
    model.least_similarities = model.least_similarities[is_kept]


def _near_copies(terms: csr_array) -> np.ndarray:
    """With each text itself. A serial number or a code, which no other text has, does not make it different."""
    terms = normalize(terms[:, np.flatnonzero(terms.count_nonzero(axis=0) > 1)])
    postings = csr_array(terms.T)
    found = [((terms[block] @ postings) > _NEAR_COPY).sum(axis=1) for block in blocks(terms.shape[0])]
    return np.concatenate(found).clip(1)


def _sparse(directions: np.ndarray) -> csr_array:
    least = np.sort(abs(directions), axis=1)[:, -_KEPT_FEATURES:][:, :1]
    return csr_array(np.where(abs(directions) >= least, directions, 0))
