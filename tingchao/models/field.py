"""The field of a group of posts, from a linear model on their characters. training/fit_field.py fits it."""

import re
from functools import cache
from importlib.resources import files
from typing import NamedTuple
from zlib import crc32

import numpy as np

from tingchao.core.changes import FIELDS, Field
from tingchao.text.word_table import code_points

FILE = "field.npz"
LEAST_SCORE = 0.3  # a field that scores less is a guess
_LATIN_WORD = re.compile("[a-z]{2,}")


class FieldModel(NamedTuple):
    """A row for each character, pair of characters and Latin word that it knows, by key and so in no text's order."""

    keys: np.ndarray
    rarity: np.ndarray
    weights: np.ndarray  # a column for each of FIELDS
    bias: np.ndarray

    def features(self, text: str) -> tuple[np.ndarray, np.ndarray]:
        """The rows that a folded text uses, and its TF-IDF vector over them."""
        keys, counts = np.unique(keys_of(text), return_counts=True)
        rows = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
        is_known = self.keys[rows] == keys
        values = np.sqrt(counts[is_known]) * self.rarity[rows[is_known]]
        return rows[is_known], values / max(float(np.linalg.norm(values)), 1e-9)

    def scores(self, text: str) -> np.ndarray:
        """Near 1 for a text's own field, and near 0 for the others."""
        rows, values = self.features(text)
        return np.asarray(values @ self.weights[rows] + self.bias if len(rows) else np.zeros(len(FIELDS)))

    def field(self, text: str) -> Field:
        """
        >>> fitted_model().field("下半场连进两球，主队逆转晋级决赛"), fitted_model().field("😀")
        ('sport', 'other')
        """
        scores = self.scores(text)
        return FIELDS[int(scores.argmax())] if scores.max() >= LEAST_SCORE else "other"


def keys_of(folded: str) -> np.ndarray:
    """A Chinese character's key is its code, and a pair's key is their two codes side by side."""
    codes = code_points(folded)
    is_han = (codes >= 0x3400) & (codes <= 0x9FFF)
    pairs = (codes[:-1] << 16 | codes[1:])[is_han[:-1] & is_han[1:]]
    words = np.array([crc32(word.encode()) | 0xC000_0000 for word in _LATIN_WORD.findall(folded)], np.uint32)
    return np.concatenate([codes[is_han], pairs, words])


@cache
def fitted_model() -> FieldModel:
    with files("tingchao.models").joinpath(FILE).open("rb") as file, np.load(file, allow_pickle=False) as stored:
        keys, weights = np.cumsum(stored["key_steps"], dtype=np.uint32), stored["weights"] * stored["scale"]
        return FieldModel(keys, stored["rarity"].astype(np.float32), weights, stored["bias"])
