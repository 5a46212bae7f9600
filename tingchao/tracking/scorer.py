"""Fuses features into one score between 0 and 1, such as how surely a post belongs to a group.

A network of a few units, monotone in every feature that has a direction, so that it stays sane on streams unlike
those it was fitted on. The scripts in training/ write its weights, with a record of the fit, to a JSON file
beside the code that makes its features.
"""

import json
import math
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np

from tingchao.core.compiled import compiled


class FeatureSet:
    """The inputs of one network. Code and weights refer to each by its name, so their order never matters.

    Each has a direction: more of it may only help (1), only harm (-1), or either (0). Without the `gate` feature, the
    score is 0.

    >>> features = FeatureSet("terms", gap=-1, terms=1)
    >>> row = features.row(terms=0.5, gap=2)
    >>> row.tolist(), features.by_name(row)["terms"].tolist()
    ([[2.0, 0.5]], [0.5])
    """

    def __init__(self, gate: str, /, **directions: int) -> None:
        self.directions, self.gate = directions, list(directions).index(gate)
        self.record = np.dtype([(name, np.float32) for name in directions])  # how compiled code fills a row

    def row(self, **values: Any) -> np.ndarray:
        assert values.keys() == self.directions.keys()
        return np.array([[values[name] for name in self.directions]], np.float32)

    def by_name(self, rows: np.ndarray) -> dict[str, np.ndarray]:
        return dict(zip(self.directions, rows.T, strict=True))


class Scorer(NamedTuple):
    hidden: np.ndarray  # a row for each feature
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: float
    gate: int

    @classmethod
    def load(cls, file: str, features: FeatureSet) -> "Scorer":
        return cls.of(json.loads(files("tingchao.tracking").joinpath(file).read_bytes()), features)

    @classmethod
    def of(cls, model: dict[str, Any], features: FeatureSet) -> "Scorer":
        hidden, biases = np.array([model[name] for name in features.directions]), np.array(model["hidden_bias"])
        return cls(hidden, biases, np.array(model["output"]), model["output_bias"], features.gate)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return scores(features, *self)


@compiled(error_model="numpy")
def scores(
    features: np.ndarray, hidden: np.ndarray, hidden_bias: np.ndarray, output: np.ndarray, output_bias: float, gate: int
) -> np.ndarray:
    found, excitements = np.zeros(len(features)), np.empty(len(output))
    for row in range(len(features)):
        if features[row, gate] > 0:
            logit = output_bias
            for unit in range(len(output)):
                excitements[unit] = hidden_bias[unit]
            for k in range(features.shape[1]):
                for unit in range(len(output)):
                    excitements[unit] += features[row, k] * hidden[k, unit]
            for unit in range(len(output)):
                logit += output[unit] * (1 - 2 / (1 + math.exp(2 * excitements[unit])))  # tanh, at a third of its cost
            found[row] = 1 / (1 + math.exp(-logit))
    return found
