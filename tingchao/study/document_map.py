"""A place in the plane for a sample of the documents. It goes by their words alone, and knows nothing of the topics."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tingchao.models import clustering
from tingchao.models.encoders import NoEncoder, unit_rows
from tingchao.study.corpus.documents import Document
from tingchao.study.corpus.passages import Passages
from tingchao.study.corpus.vocabulary import Tokenizer
from tingchao.study.methods import clusters, latent
from tingchao.study.methods.fused_space import Space
from tingchao.study.progress import QUIET

MAPPED_DOCUMENTS = 4000
_AXES = 60
_READ_LENGTH = 2000


@dataclass
class DocumentMap:
    documents: np.ndarray  # their positions
    points: np.ndarray

    @classmethod
    def of(cls, documents: Sequence[Document], tokenize: Tokenizer, vocabulary: list[str]) -> "DocumentMap":
        """It is empty if there are too few different documents."""
        firsts = {d.text: at for at, d in reversed(list(enumerate(documents))) if d.copy_of is None}
        rows = np.sort(np.random.default_rng(0).permutation(list(firsts.values()))[:MAPPED_DOCUMENTS])
        if len(rows) < clustering.MIN_POINTS:
            return cls(rows[:0], np.zeros((0, 2), np.float32))
        texts, known, none = [documents[row].text[:_READ_LENGTH] for row in rows], set(vocabulary), np.zeros(len(rows))
        words = [[word for word in tokenize(text) if word in known] for text in texts]
        passages = Passages(texts, words, none, none > 0, vocabulary, NoEncoder, False, QUIET)
        _, points = Space.fit(passages, np.arange(len(rows)), is_timed=False)
        features = latent.features(passages, points, latent.word_weights(passages))
        reduced = unit_rows(features @ latent.leading_axes(features, none + 1, _AXES).T)
        neighbours = clusters.neighbours(lambda block: reduced[block] @ reduced.T, len(rows), passages)
        return cls(rows, clustering.layout(neighbours, n_components=2, min_dist=0.4))
