"""What a model reads: short documents, and the chunks or key points of long ones."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from tingchao.models.encoders import Encoder
from tingchao.study.progress import Progress
from tingchao.text.folding import fold

_ENCODED_AT_ONCE = 1000


@dataclass
class Passages:
    texts: list[str]
    words: list[list[str]]  # in order, and only those of the vocabulary
    times: np.ndarray  # seconds since the epoch, or NaN
    is_marked: np.ndarray  # as an advert, or as stuffed with hashtags
    vocabulary: list[str]
    encoder: Callable[[], Encoder]  # LDA loads none
    is_static: bool  # such vectors mean little until they are whitened
    progress: Progress

    def __len__(self) -> int:
        return len(self.texts)

    def take(self, rows: np.ndarray) -> "Passages":
        texts, words = [self.texts[row] for row in rows.tolist()], [self.words[row] for row in rows.tolist()]
        return replace(self, texts=texts, words=words, times=self.times[rows], is_marked=self.is_marked[rows])

    @cached_property
    def presence(self) -> csr_array:
        """As `counts`, but 1 for each word that is used at all."""
        return csr_array(self.counts.sign())

    @cached_property
    def counts(self) -> csr_array:
        """A row for each passage, and a column for each word of the vocabulary."""
        columns = {word: column for column, word in enumerate(self.vocabulary)}
        tokens = np.array([columns[word] for words in self.words for word in words], np.int32)
        starts = np.cumsum([0, *map(len, self.words)], dtype=np.int32)
        counts = csr_array((np.ones(len(tokens), np.float32), tokens, starts), (len(self), len(columns)))
        counts.sum_duplicates()
        return counts

    @cached_property
    def vectors(self) -> np.ndarray:
        return self.encode(self.texts)

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        """As the tracker does, and copies only once."""
        rows: dict[str, int] = {}
        positions = [rows.setdefault(fold(text).replace("#", " "), len(rows)) for text in texts]
        distinct, parts = list(rows), []
        for start in range(0, len(distinct), _ENCODED_AT_ONCE):
            self.progress.step("Encoding", start, len(distinct))
            parts.append(self.encoder().encode(distinct[start : start + _ENCODED_AT_ONCE]))
        return np.vstack(parts)[positions]
