"""Topic coherence (Röder, Both and Hinneburg, 2015), with the figures of gensim's CoherenceModel.

gensim walks over the windows in Python, which takes minutes for hundreds of topics. Here they are one sparse matrix.
"""

from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import csc_array

_C_V_WINDOW, _NPMI_WINDOW = 110, 10
_EPSILON = 1e-12


class Coherence:
    """Scores lists of at least two words, all of them in `vocabulary`, against tokenized texts.

    >>> scorer = Coherence([["暴雨", "地铁"], ["暴雨", "地铁"], ["奶茶"], ["球迷"]])
    >>> round(scorer.c_v(["暴雨", "地铁"]), 2), round(scorer.c_v(["暴雨", "奶茶"]), 2)
    (1.0, 0.04)
    """

    def __init__(self, texts: Iterable[Sequence[str]]) -> None:
        self.vocabulary: dict[str, int] = {}
        ids = [[self.vocabulary.setdefault(word, len(self.vocabulary)) for word in text] for text in texts if text]
        self._lengths = np.array(list(map(len, ids)), np.int64)
        self._tokens = np.array([token for text in ids for token in text], np.int64)

    def c_v(self, words: Sequence[str]) -> float:
        pairs = self._pairs(self._long_windows, words)
        whole = pairs.sum(axis=0)
        return float(np.mean(pairs @ whole / np.linalg.norm(pairs, axis=1) / np.linalg.norm(whole)))

    def npmi(self, words: Sequence[str]) -> float:
        return float(self._pairs(self._short_windows, words)[~np.eye(len(words), dtype=bool)].mean())

    def _pairs(self, windows: csc_array, words: Sequence[str]) -> np.ndarray:
        """The NPMI of each word with each."""
        columns = windows[:, [self.vocabulary[word] for word in words]].astype(np.float64)
        together = (columns.T @ columns).toarray() / windows.shape[0]
        alone = together.diagonal()
        return np.asarray(np.log((together + _EPSILON) / np.outer(alone, alone)) / -np.log(together + _EPSILON))

    @cached_property
    def _long_windows(self) -> csc_array:
        return self._windows(_C_V_WINDOW)

    @cached_property
    def _short_windows(self) -> csc_array:
        return self._windows(_NPMI_WINDOW)

    def _windows(self, size: int) -> csc_array:
        """Whether each window holds each word. A text that is shorter than a window is one."""
        counts = np.maximum(self._lengths - size + 1, 1)
        text_start, first_window, window_count = (
            np.repeat(values, self._lengths)
            for values in (np.cumsum(self._lengths) - self._lengths, np.cumsum(counts) - counts, counts)
        )
        places = np.arange(len(self._tokens))
        enters = np.maximum(places - text_start - size + 1, 0)
        # As in gensim, a word is gone once any of its occurrences slides out, until another slides in.
        base = self._tokens * len(places)
        ordered = np.sort(base + places)
        earliest = ordered[np.searchsorted(ordered, base + text_start + enters)] - base - text_start
        stays = np.minimum(earliest, window_count - 1) - enters + 1
        rows = np.repeat(first_window + enters - (np.cumsum(stays) - stays), stays) + np.arange(stays.sum())
        shape = (counts.sum(), len(self.vocabulary))
        return csc_array((np.ones(len(rows), bool), (rows, np.repeat(self._tokens, stays))), shape)
