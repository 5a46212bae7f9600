"""A fixed blend of cosines: rare character bigrams with hashtags boosted, a whitened vector, and if asked, time.

Unlike the tracker's similarity, it has no fitted network and no trust in hashtags.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from sklearn.preprocessing import normalize

from tingchao.models.encoders import unit_rows
from tingchao.models.whitening import Whitening, whitened
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.sparse import Stored, largest_in_rows, membership, shares_in_rows
from tingchao.text import folding as text
from tingchao.text.rarity import Rarity
from tingchao.text.terms import SALIENCE_SCALE, TERM_SHIFT, TERM_SPACE, packed_terms

VECTOR_SHARE = 0.25
TAG_WEIGHTS = (2.0, 1.0)  # of the first hashtag, and of later ones
_TERMS, _CENTRE_TERMS = 64, 400
_TIME_FLOOR, _HALF_SECONDS = 0.4, 3 * 3600


@dataclass
class Points:
    terms: Stored
    vectors: np.ndarray
    times: np.ndarray  # NaN where time plays no part

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | np.ndarray) -> "Points":
        return Points(Stored.of(self.terms.matrix[rows]), self.vectors[rows], self.times[rows])

    def similarities(self, others: "Points") -> np.ndarray:
        similarities = (self.terms.matrix @ others.postings).toarray()
        if self.vectors.shape[1]:
            similarities *= 1 - VECTOR_SHARE
            similarities += (VECTOR_SHARE * self.vectors) @ others.vectors.T
        if not np.isnan(others.times).all():
            gaps = np.nan_to_num(np.abs(self.times[:, None] - others.times)).astype(np.float32)
            similarities *= _TIME_FLOOR + (1 - _TIME_FLOOR) * _HALF_SECONDS / (_HALF_SECONDS + gaps)
        return np.asarray(similarities)

    def centres(self, groups: np.ndarray) -> "Points":
        """The direction of each group's mean, at its median time."""
        means = shares_in_rows(membership(groups, groups.max() + 1))
        terms = normalize(largest_in_rows(means @ self.terms.matrix, _CENTRE_TERMS))
        known = (times[~np.isnan(times)] for times in np.split(self.times[means.indices], means.indptr[1:-1]))
        times = np.array([np.median(times) if len(times) else np.nan for times in known])
        return Points(Stored.of(terms), unit_rows(means @ self.vectors), times)

    @cached_property
    def postings(self) -> csr_array:
        return csr_array(self.terms.matrix.T)


@dataclass
class Space:
    terms: np.ndarray  # the corpus's, sorted
    rarities: np.ndarray
    whitening: Whitening | None
    is_timed: bool

    @classmethod
    def fit(cls, passages: Passages, sample: np.ndarray, *, is_timed: bool) -> tuple["Space", Points]:
        saliences = _saliences(passages.texts)
        terms, counts = np.unique(saliences[sample].indices, return_counts=True)
        rarity = Rarity()
        rarity.counts[terms] += counts
        rarity.posts += len(sample)
        whitening = Whitening.fit(passages.vectors[sample]) if passages.vectors.shape[1] else None
        space = cls(terms, rarity.of(terms), whitening, is_timed)
        return space, space.points(passages, saliences)

    def points(self, passages: Passages, saliences: csr_array | None = None) -> Points:
        saliences = _saliences(passages.texts) if saliences is None else saliences
        rarities = np.full(TERM_SPACE, self.rarities.max(), np.float32)
        rarities[self.terms] = self.rarities
        saliences.data *= rarities[saliences.indices]
        terms = normalize(largest_in_rows(saliences, _TERMS))[:, self.terms]
        vectors = whitened(passages.vectors, self.whitening)
        return Points(Stored.of(terms), vectors, passages.times if self.is_timed else np.full(len(passages), np.nan))


def _saliences(texts: list[str]) -> csr_array:
    folded = list(map(text.fold, texts))
    tags = list(map(text.hashtags, folded))
    firsts, later = (_terms_of([" ".join(own[part]) for own in tags]).sign() for part in (slice(1), slice(1, None)))
    boosts = (TAG_WEIGHTS[0] * firsts).maximum(TAG_WEIGHTS[1] * later)
    return csr_array(_terms_of([text.HASHTAG.sub(" ", each) for each in folded]) + boosts)


def _terms_of(folded: list[str]) -> csr_array:
    terms, ends = packed_terms([[each] for each in folded])
    saliences = (terms & 0xFF).astype(np.float32) / SALIENCE_SCALE
    matrix = csr_array(
        (saliences, (terms >> TERM_SHIFT).astype(np.int32), ends.astype(np.int32)), (len(folded), TERM_SPACE)
    )
    matrix.sort_indices()
    return matrix
