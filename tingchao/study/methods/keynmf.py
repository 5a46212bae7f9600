"""KeyNMF (Kristensen-McLachlan et al., 2024): NMF of each passage's keywords, weighted by their cosines to it."""

import math
import warnings
from itertools import pairwise

import msgspec
import numpy as np
from scipy.sparse import csr_array
from sklearn.decomposition import NMF, non_negative_factorization
from sklearn.exceptions import ConvergenceWarning

from tingchao.errors import InputError
from tingchao.models.whitening import Whitening, whitened
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.outcome import (
    UNASSIGNED,
    Outcome,
    Placement,
    Sweep,
    check_count,
    heaviest_words,
    strongest,
)
from tingchao.study.methods.sparse import Stored, largest_in_rows, scaled_rows
from tingchao.study.options import Options

PASSAGE_KEYWORDS = 25
_TRIED_COUNTS = (2, 3, 4, 6, 8, 10, 13, 16, 20, 25, 30, 40, 50, 65, 80, 100)  # the time grows with its square
_LEAST_EXPLAINED = 0.01
_FEWEST_TO_WHITEN = 2000  # in a smaller corpus, the directions that it flattens are the topics themselves
_ROUNDS, _TRIAL_ROUNDS = 200, 25


class KeyNmf(msgspec.Struct, tag="keynmf"):
    topic_words: Stored
    whitening: Whitening | None

    def place(self, passages: Passages) -> Placement:
        return self.place_keywords(keyword_matrix(passages, self.whitening))[0]

    def place_keywords(self, keywords: csr_array) -> tuple[Placement, np.ndarray]:
        """With the strength of each main topic. A passage that the topics hardly explain has none."""
        topic_words = self.topic_words.matrix.toarray()
        strengths = np.zeros((keywords.shape[0], len(topic_words)), np.float32)
        if keywords.nnz:
            with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
                strengths = non_negative_factorization(keywords, H=topic_words, update_H=False)[0]
        placement = strongest(strengths)
        explained = (strengths * (keywords @ topic_words.T)).sum(axis=1)
        placement.topics[explained <= _LEAST_EXPLAINED * keywords.power(2).sum(axis=1)] = UNASSIGNED
        return placement, strengths.max(axis=1)


def fit(passages: Passages, options: Options) -> Outcome[KeyNmf]:
    fit_space = Whitening.fit if len(passages) >= _FEWEST_TO_WHITEN else Whitening.centring
    whitening = fit_space(passages.vectors) if passages.is_static else None
    keywords = keyword_matrix(passages, whitening)
    relevance = np.ones(len(passages))
    if options.seed_phrase:
        seed = whitened(passages.encode([options.seed_phrase]), whitening)[0]
        relevance = np.maximum(whitened(passages.vectors, whitening) @ seed, 0)
        relevance = (relevance / max(relevance.max(), 1e-9)) ** options.seed_exponent  # scaled, or it would underflow
    seeded = scaled_rows(keywords, relevance)
    if not seeded.count_nonzero():
        raise InputError("No document with keywords is at all like the --seed-phrase. Try another phrase.")

    check_count(max(options.counts, default=2), passages)
    most = min(len(passages) // 10, len(passages.vocabulary))
    counts, scores = options.counts or [n for n in _TRIED_COUNTS if n <= most], dict[int, float]()
    for count in counts if len(counts) > 1 else ():
        passages.progress.step(f"Trying {count} topics")
        scores[count] = _bic(_factored(seeded, count, options, _TRIAL_ROUNDS).reconstruction_err_ ** 2, count, seeded)
        if not options.counts and min(list(scores.values())[-2:]) > min(scores.values()):
            break
    count = min(scores, key=scores.__getitem__, default=counts[0])
    passages.progress.step(f"Factoring into {count} topics")
    best = _factored(seeded, count, options, _ROUNDS).components_
    topic_words = best[best.any(axis=1)]
    # NMF leaves each topic's scale open. At length 1, a passage's strengths can be compared.
    topic_words = topic_words / np.linalg.norm(topic_words, axis=1, keepdims=True)
    model = KeyNmf(Stored.of(csr_array(topic_words)), whitening)
    placement, strengths = model.place_keywords(keywords)
    sweep = Sweep("BIC", scores, len(best)) if len(scores) > 1 else None
    return Outcome(model, placement, strengths * relevance, heaviest_words(topic_words, passages.vocabulary), sweep)


def keyword_matrix(passages: Passages, whitening: Whitening | None) -> csr_array:
    cosines = passages.counts.copy()
    if cosines.nnz:
        used, rows = np.unique(cosines.indices, return_inverse=True)
        words = whitened(passages.encode([passages.vocabulary[column] for column in used]), whitening)
        for vector, (start, end) in zip(whitened(passages.vectors, whitening), pairwise(cosines.indptr), strict=True):
            cosines.data[start:end] = words[rows[start:end]] @ vector
    return largest_in_rows(cosines, PASSAGE_KEYWORDS)


def _factored(matrix: csr_array, topics: int, options: Options, rounds: int) -> NMF:
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return NMF(topics, random_state=options.seed, max_iter=rounds).fit(matrix)


def _bic(squared_error: float, topics: int, matrix: csr_array) -> float:
    """In Bai and Ng's (2002) form for factor models, over the passages and words that the matrix uses."""
    rows, columns = (len(np.unique(used)) for used in matrix.nonzero())
    cells = rows * columns
    penalty = topics * (rows + columns) * math.log(cells / (rows + columns))
    return penalty + cells * math.log(max(float(squared_error), 1e-12) / cells)
