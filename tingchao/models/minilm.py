"""The whole of the model whose input table the `static` encoder uses, in NumPy, for a few short texts at a time.

It needs no torch and no further download. A test holds its vectors equal to those of sentence-transformers.
"""

from collections.abc import Sequence

import numpy as np
from safetensors import safe_open
from scipy.special import erf

from tingchao.models.encoders import StaticEncoder, unit_rows

_LAYERS, _HEADS = 12, 12
_START, _END = 0, 2  # the ids of the marks around a text
_MOST_TOKENS, _BATCH = 64, 16
_TABLE = "embeddings.word_embeddings.weight"


class MiniLm:
    def __init__(self, static: StaticEncoder) -> None:
        self._static = static
        with safe_open(static.weights_file, "np") as tensors:
            self._weights = {name: tensors.get_tensor(name) for name in tensors.keys() if name != _TABLE}  # noqa: SIM118

    def encode(self, texts: Sequence[str]) -> np.ndarray:
        tokens = [[_START, *ids[:_MOST_TOKENS], _END] for ids in self._static.token_ids(texts)]
        with safe_open(self._static.weights_file, "np") as tensors:
            table = tensors.get_slice(_TABLE)
            rows = {token: table[token : token + 1][0] for token in set().union(*tokens)}
        order = sorted(range(len(texts)), key=lambda row: len(tokens[row]))
        vectors = np.zeros((len(texts), len(self._weights["embeddings.LayerNorm.bias"])), np.float32)
        for batch in (order[start : start + _BATCH] for start in range(0, len(order), _BATCH)):
            states = np.zeros((len(batch), len(tokens[batch[-1]]), vectors.shape[1]), np.float32)
            for place, row in enumerate(batch):
                states[place, : len(tokens[row])] = [rows[token] for token in tokens[row]]
            is_token = np.arange(states.shape[1]) < np.array([len(tokens[row]) for row in batch])[:, None]
            vectors[batch] = (self._transformed(states, is_token) * is_token[:, :, None]).sum(axis=1)
        return unit_rows(vectors)

    def _transformed(self, states: np.ndarray, is_token: np.ndarray) -> np.ndarray:
        texts, length, width = states.shape
        places = self._weights["embeddings.position_embeddings.weight"][:length]
        states = states + places + self._weights["embeddings.token_type_embeddings.weight"][0]
        states = self._normalised(states.reshape(-1, width), "embeddings")
        padding = np.where(is_token, 0, -1e4).astype(np.float32)[:, None, None, :]
        for layer in (f"encoder.layer.{number}" for number in range(_LAYERS)):
            query, key, value = (
                self._linear(states, f"{layer}.attention.self.{part}").reshape(texts, length, _HEADS, -1).swapaxes(1, 2)
                for part in ("query", "key", "value")
            )
            scores = query @ key.swapaxes(2, 3) / (width / _HEADS) ** 0.5 + padding
            odds = np.exp(scores - scores.max(axis=3, keepdims=True))
            attended = (odds / odds.sum(axis=3, keepdims=True) @ value).swapaxes(1, 2).reshape(-1, width)
            states = self._added(states, attended, f"{layer}.attention.output")
            wide = self._linear(states, f"{layer}.intermediate.dense")
            states = self._added(states, wide * (0.5 + 0.5 * erf(wide * 0.5**0.5)), f"{layer}.output")
        return states.reshape(texts, length, width)

    def _added(self, states: np.ndarray, inputs: np.ndarray, part: str) -> np.ndarray:
        return self._normalised(states + self._linear(inputs, f"{part}.dense"), part)

    def _linear(self, inputs: np.ndarray, part: str) -> np.ndarray:
        return np.asarray(inputs @ self._weights[f"{part}.weight"].T + self._weights[f"{part}.bias"])

    def _normalised(self, states: np.ndarray, part: str) -> np.ndarray:
        centred = states - states.mean(axis=1, keepdims=True)
        scaled = centred / np.sqrt((centred**2).mean(axis=1, keepdims=True) + 1e-12)
        return np.asarray(scaled * self._weights[f"{part}.LayerNorm.weight"] + self._weights[f"{part}.LayerNorm.bias"])
