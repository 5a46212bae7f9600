"""The baseline: LDA by collapsed Gibbs sampling. A sweep keeps the number of topics with the best c_v."""

from importlib import import_module
from typing import Any

import msgspec
import numpy as np
from scipy.sparse import csr_array

from tingchao.errors import InputError
from tingchao.study.corpus.passages import Passages
from tingchao.study.methods.coherence import Coherence
from tingchao.study.methods.outcome import Outcome, Placement, Sweep, check_count, heaviest_words, strongest
from tingchao.study.methods.sparse import Stored
from tingchao.study.options import Options

SWEEPS = 300
_TRIED_COUNTS = (2, 3, 5, 10, 20, 30, 50, 100)
_WORD_PRIOR = 0.01
_FOLD_IN_ROUNDS = 20


class Lda(msgspec.Struct, tag="lda"):
    topic_words: Stored  # counts
    topic_prior: np.ndarray

    def place(self, passages: Passages) -> Placement:
        return strongest(self.expected_words(passages.counts))

    def expected_words(self, counts: csr_array) -> np.ndarray:
        """How many of each passage's words each topic wrote, by EM with the topics held fixed."""
        smoothed = self.topic_words.matrix.toarray() + _WORD_PRIOR
        chances = np.ascontiguousarray((smoothed / smoothed.sum(axis=1, keepdims=True)).T)
        expected = np.zeros((counts.shape[0], len(smoothed)), np.float32)
        for row in np.flatnonzero(np.diff(counts.indptr)):
            span = slice(*counts.indptr[row : row + 2])
            own, shares = chances[counts.indices[span]], self.topic_prior
            for _ in range(_FOLD_IN_ROUNDS):
                expected[row] = shares * ((counts.data[span] / (own @ shares)) @ own)
                shares = expected[row] + self.topic_prior
        return expected


def fit(passages: Passages, options: Options) -> Outcome[Lda]:
    check_count(max(options.counts, default=2), passages)
    most = min(len(passages) // 10, len(passages.vocabulary))
    models = {
        n: _sample(passages, n, options.seed) for n in options.counts or _TRIED_COUNTS if options.counts or n <= most
    }
    keywords = {
        n: heaviest_words(model.topic_words.matrix.toarray(), passages.vocabulary) for n, model in models.items()
    }
    best, sweep = min(models), None
    if len(models) > 1:
        scorer = Coherence(passages.words)
        scores = {n: float(np.mean([scorer.c_v(list(words)[:10]) for words in keywords[n]])) for n in models}
        best = max(scores, key=scores.__getitem__)
        sweep = Sweep("c_v", scores, best)
    expected = models[best].expected_words(passages.counts)
    centrality = expected.max(axis=1) / (expected.sum(axis=1) + 5)  # a passage of two words is all one topic by chance
    return Outcome(models[best], strongest(expected), centrality, keywords[best], sweep)


def _sample(passages: Passages, topics: int, seed: int) -> Lda:
    sampler = sampler_library().LDAModel(k=topics, eta=_WORD_PRIOR, seed=seed)
    for words in filter(None, passages.words):
        sampler.add_doc(words)
    for done in range(0, SWEEPS, 20):
        passages.progress.step(f"Sampling {topics} topics", done, SWEEPS)
        sampler.train(20, workers=1)  # with more, a seed would not give the same topics again
    positions = {word: column for column, word in enumerate(passages.vocabulary)}
    columns = np.array([positions[word] for word in sampler.vocabs])
    pairs = [np.concatenate([getattr(document, part) for document in sampler.docs]) for part in ("topics", "words")]
    counts = csr_array((np.ones(len(pairs[0])), (pairs[0], columns[pairs[1]])), (topics, len(positions)))
    used = np.flatnonzero(counts.sum(axis=1))
    return Lda(Stored.of(counts[used]), np.asarray(sampler.alpha, np.float32)[used])


def sampler_library() -> Any:
    try:
        return import_module("tomotopy")
    except ImportError as error:
        raise InputError(
            "The model lda needs tomotopy. In Tingchao's folder, run: pip install '.[study]'\n"
            "The models fused, glmtopic and keynmf need no extra."
        ) from error
