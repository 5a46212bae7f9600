"""The default model: a small network over runs of one to four characters. training/fit_emotion.py fits it.

Each run that it knows has a vector. A text's vectors are summed at each character, pooled by their maximum and by their
sum, and go through one hidden layer. So a post costs only look-ups and additions until that layer.
"""

from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from tingchao.core.compiled import compiled
from tingchao.core.emotions import EMOTIONS
from tingchao.text.word_table import EMPTY_HASH, code_points, extended

FILE = "network.npz"
LONGEST_RUN = 4
SHORT_TEXT, LENGTH_POWER = 4, 0.75  # the sum is divided by (length + SHORT_TEXT) ** LENGTH_POWER


class Network(NamedTuple):
    keys: np.ndarray  # of the runs; row 0 stands for every unknown one
    places: np.ndarray  # a hash table of the rows
    vectors: np.ndarray  # as small integers
    scales: np.ndarray  # of each vector
    hidden: np.ndarray
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: np.ndarray

    @property
    def labels(self) -> Sequence[str]:
        return EMOTIONS

    def chances(self, texts: Sequence[str]) -> np.ndarray:
        """A row for each folded text, with a column for each emotion.

        >>> [EMOTIONS[row.argmax()] for row in fitted_network().chances(["太好吃了[赞]", "又涨价,真是够了"])]
        ['happy', 'angry']
        """
        rows, ends = rows_of(texts, self.keys, self.places)
        units = _layer(_pooled(rows, ends, self.vectors, self.scales), self.hidden, self.hidden_bias).clip(min=0)
        odds = np.exp(_layer(units, self.output, self.output_bias), dtype=float)
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@cache
def fitted_network() -> Network:
    with files(__package__).joinpath(FILE).open("rb") as file, np.load(file, allow_pickle=False) as stored:
        keys = np.cumsum(stored["key_steps"], dtype=np.uint32)
        layers = (stored[name].astype(np.float32) for name in Network._fields[3:])
        return Network(keys, places_of(keys), stored["vectors"], *layers)


def rows_of(texts: Sequence[str], keys: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each character, the rows of the runs that end there. Also where each text ends."""
    ends = np.cumsum([len(text) for text in texts], dtype=np.int64)
    return _rows(code_points("".join(texts)), ends, keys, places), ends


@compiled()
def key_of(run: np.ndarray) -> int:
    run_hash = EMPTY_HASH
    for character in run[::-1]:
        run_hash = extended(run_hash, character)
    return int(np.uint32(run_hash))


@compiled()
def places_of(keys: np.ndarray) -> np.ndarray:
    places = np.zeros(1 << (int(np.log2(len(keys))) + 2), np.int32)
    for row in range(1, len(keys)):
        place = keys[row] & (len(places) - 1)
        while places[place]:
            place = (place + 1) & (len(places) - 1)
        places[place] = row
    return places


@compiled(nogil=True)
def _rows(text: np.ndarray, ends: np.ndarray, keys: np.ndarray, places: np.ndarray) -> np.ndarray:
    rows, start = np.zeros((len(text), LONGEST_RUN), np.int32), 0
    for end in ends:
        for last in range(start, end):
            run_hash = EMPTY_HASH
            for back in range(min(LONGEST_RUN, last - start + 1)):
                run_hash = extended(run_hash, text[last - back])
                key = np.uint32(run_hash)
                place = key & (len(places) - 1)
                while places[place] and keys[places[place]] != key:
                    place = (place + 1) & (len(places) - 1)
                rows[last, back] = places[place]
        start = end
    return rows


@compiled(nogil=True, fastmath=True)
def _pooled(rows: np.ndarray, ends: np.ndarray, vectors: np.ndarray, scales: np.ndarray) -> np.ndarray:
    width, start = vectors.shape[1], 0
    pooled, here = np.zeros((len(ends), 2, width), np.float32), np.empty(width, np.float32)
    for number in range(len(ends)):
        share = np.float32((ends[number] - start + SHORT_TEXT) ** -LENGTH_POWER)
        for position in range(start, ends[number]):
            here[:] = 0
            for row in rows[position]:
                if row:
                    scale = scales[row]
                    for k in range(width):
                        here[k] += scale * np.float32(vectors[row, k])
            for k in range(width):
                pooled[number, 0, k] = max(pooled[number, 0, k], here[k])
                pooled[number, 1, k] += share * here[k]
        start = ends[number]
    return pooled.reshape(len(ends), 2 * width)


@compiled(nogil=True, fastmath=True)
def _layer(inputs: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Without BLAS, whose rounding depends on the other rows."""
    outputs = np.empty((len(inputs), len(bias)), np.float32)
    for number in range(len(inputs)):
        for unit in range(len(bias)):
            total = bias[unit]
            for k in range(inputs.shape[1]):
                total += weights[unit, k] * inputs[number, k]
            outputs[number, unit] = total
    return outputs
