"""Fuses the features of a post and a group into one score between 0 and 1: how surely the post belongs there.

A network of a few units, monotone in every feature that has a direction, so that it stays sane on streams unlike
those it was fitted on. `benchmarks/fit_scorer.py` writes its weights.
"""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

import numpy as np

from tingchao.tracking.fused.kernels import FEATURES


@dataclass(frozen=True)
class Scorer:
    hidden: np.ndarray  # a row for each feature
    hidden_bias: np.ndarray
    output: np.ndarray
    output_bias: float

    def __call__(self, features: np.ndarray) -> np.ndarray:
        logits = np.tanh(features @ self.hidden + self.hidden_bias) @ self.output + self.output_bias
        # Time and vectors alone never place a post: it must share a term with the group.
        return np.asarray((features[:, 0] > 0) / (1 + np.exp(-logits)))


@cache
def fitted_scorer() -> Scorer:
    weights = json.loads(files("tingchao.tracking.fused").joinpath("scorer.json").read_bytes())
    hidden = np.array([weights[feature] for feature in FEATURES])
    return Scorer(hidden, np.array(weights["hidden_bias"]), np.array(weights["output"]), weights["output_bias"])
