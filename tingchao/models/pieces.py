"""SentencePiece's unigram cut, and the sum of the pieces' vectors, in compiled loops.

The tokenizers library spends ten times as long on the same cut, since it keeps each piece's text and offsets.
"""

import math
import unicodedata
from collections.abc import Sequence

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.text.word_table import ABSENT, EMPTY_HASH, WordTable, code_points, extended, place_of

_WORD_START = "▁"
_UNKNOWN_PENALTY = 10.0


class Pieces:
    def __init__(self, vocabulary: Sequence[tuple[str, float]]) -> None:
        self._table = WordTable.of({piece: number for number, (piece, _) in enumerate(vocabulary, 1)})
        self.log_frequencies = np.array([log_frequency for _, log_frequency in vocabulary])
        self._unknown = self.log_frequencies.min() - _UNKNOWN_PENALTY

    def cut(self, texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        """All texts' pieces by their place in the vocabulary, and where each text's begin and end."""
        marked = [_WORD_START.join(["", *unicodedata.normalize("NFKC", text).split()]) for text in texts]
        tables = self._table.hashes, self._table.counts, self.log_frequencies
        return _cut(code_points("".join(marked)), np.cumsum([0, *map(len, marked)]), *tables, self._unknown)


@compiled(nogil=True)
def _cut(
    text: np.ndarray,
    text_ends: np.ndarray,
    hashes: np.ndarray,
    numbers: np.ndarray,
    log_frequencies: np.ndarray,
    unknown: float,
) -> tuple[np.ndarray, np.ndarray]:
    """A character that no piece holds is left out."""
    pieces, ends, length = np.empty(len(text), np.int32), np.zeros(len(text_ends), np.int64), 0
    likelihood, best, after = np.empty(len(text) + 1), np.empty(len(text), np.int32), np.empty(len(text), np.int64)
    for which in range(len(text_ends) - 1):
        first, end = text_ends[which], text_ends[which + 1]
        likelihood[end] = 0
        for start in range(end - 1, first - 1, -1):
            likelihood[start], best[start], after[start] = likelihood[start + 1] + unknown, 0, start + 1
            piece_hash = EMPTY_HASH
            for last in range(start, end):
                piece_hash = extended(piece_hash, text[last])
                number = numbers[place_of(piece_hash, hashes)]
                if number == ABSENT:
                    break
                if number and log_frequencies[number - 1] + likelihood[last + 1] > likelihood[start]:
                    likelihood[start] = log_frequencies[number - 1] + likelihood[last + 1]
                    best[start], after[start] = number, last + 1
        while first < end:
            pieces[length] = best[first] - 1
            length += best[first] > 0
            first = after[first]
        ends[which + 1] = length
    return pieces[:length], ends


@compiled(nogil=True)
def pooled(rows: np.ndarray, ends: np.ndarray, table: np.ndarray) -> np.ndarray:
    """For each text, the sum of its rows of the table. A row that comes n times counts √n."""
    sums, uses = np.zeros((len(ends) - 1, table.shape[1]), np.float32), np.zeros(len(table), np.int32)
    for which in range(len(sums)):
        for position in range(ends[which], ends[which + 1]):
            uses[rows[position]] += 1
        for position in range(ends[which], ends[which + 1]):
            row = rows[position]
            if uses[row]:
                weight, uses[row] = np.float32(math.sqrt(uses[row])), 0
                vector, total = table[row], sums[which]
                for k in range(len(total)):
                    total[k] += weight * vector[k]
    return sums
