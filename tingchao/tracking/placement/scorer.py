"""Fuses the features of a post and a group into one score between 0 and 1: how surely the post belongs there.

A network of a few units, monotone in every feature that has a direction, so that it stays sane on streams unlike
those it was fitted on. `training/fit_scorer.py` writes its weights.
"""

import json
import math
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np
from numba import njit

from tingchao.tracking.placement.features import FEATURES


class Scorer(NamedTuple):
    hidden: np.ndarray  # a row for each feature
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: float

    @classmethod
    def load(cls, file: str, features: Iterable[str]) -> "Scorer":
        weights = json.loads(files("tingchao.tracking.placement").joinpath(file).read_bytes())
        hidden = np.array([weights[feature] for feature in features])
        return cls(hidden, np.array(weights["hidden_bias"]), np.array(weights["output"]), weights["output_bias"])

    def __call__(self, features: np.ndarray) -> np.ndarray:
        return scores(features, *self)


@cache
def fitted_scorer() -> Scorer:
    return Scorer.load("scorer.json", FEATURES)


@njit(cache=True, error_model="numpy")
def scores(
    features: np.ndarray, hidden: np.ndarray, hidden_bias: np.ndarray, output: np.ndarray, output_bias: float
) -> np.ndarray:
    found, excitements = np.zeros(len(features)), np.empty(len(output))
    for row in range(len(features)):
        if features[row, 0] > 0:  # time and vectors alone never place a post: it must share a term with the group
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
