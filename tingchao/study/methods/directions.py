"""Spherical k-means that seeks the best directions, and not the ones nearest to a random start.

The directions maximise the sum, over the points, of the squared projection on the nearest one. Plain k-means stops at
another local best for each seed. Here the start is chosen greedily from many runs, and then improved by swaps.
"""

import numpy as np
from scipy.sparse import coo_array, csr_array, hstack

from tingchao.models.encoders import unit_rows

_CANDIDATE_RUNS = (1, 2, 4, 4)  # times as many directions as are wanted
_FAILED_SWAPS = 4
_LEAST_GAIN = 1.0002
_TRACE = 0.04  # a smaller projection is left out of the candidates' table


def best_directions(points: np.ndarray, votes: np.ndarray, count: int, seed: int) -> np.ndarray:
    """`count` rows of length 1."""
    random, chances = np.random.default_rng(seed), votes * (points.astype(float) ** 2).sum(axis=1) + 1e-12
    starts = (
        random.choice(len(points), min(factor * count, len(points)), replace=False, p=chances / chances.sum())
        for factor in _CANDIDATE_RUNS
    )
    candidates = _Candidates(points, votes, [_refined(points, votes, unit_rows(points[s]), 6)[0] for s in starts])
    chosen, explained = [], np.zeros(len(points), np.float32)
    for _ in range(count):
        chosen.append(candidates.ranked(explained)[0])
        explained = np.maximum(explained, _explained(points, votes, chosen[-1][None])[:, 0])
    (best, score), failures = _refined(points, votes, np.array(chosen), 8), 0
    while failures < _FAILED_SWAPS:
        ranked = candidates.ranked(_explained(points, votes, best).max(axis=1))
        widened, _ = _refined(points, votes, np.vstack([best, ranked[2 * failures]]), 4)
        swapped, new_score = _refined(points, votes, np.delete(widened, _least_missed(points, votes, widened), 0), 5)
        best, score, failures = (
            (swapped, new_score, 0) if new_score > score * _LEAST_GAIN else (best, score, failures + 1)
        )
    return _refined(points, votes, best, 10)[0]


class _Candidates:
    def __init__(self, points: np.ndarray, votes: np.ndarray, runs: list[np.ndarray]) -> None:
        self._directions = np.vstack(runs)
        projections = (points @ directions.T for directions in runs)
        table = hstack([coo_array(np.where(each > _TRACE, each, 0)) for each in projections], "coo")
        self._rows, self._columns, self._values = table.row, table.col, votes[table.row] * table.data**2

    def ranked(self, explained: np.ndarray) -> np.ndarray:
        """By how much each would add to what is explained of each point."""
        gains = np.bincount(self._columns, np.maximum(self._values - explained[self._rows], 0), len(self._directions))
        return self._directions[np.argsort(-gains, kind="stable")[: 2 * _FAILED_SWAPS]]


def _explained(points: np.ndarray, votes: np.ndarray, directions: np.ndarray) -> np.ndarray:
    return np.asarray(votes[:, None] * np.maximum(points @ directions.T, 0) ** 2)


def _least_missed(points: np.ndarray, votes: np.ndarray, directions: np.ndarray) -> int:
    """Of all but the last."""
    explained = _explained(points, votes, directions)
    two_best = np.partition(explained, -2, axis=1)[:, -2:]
    return int(np.bincount(explained.argmax(axis=1), two_best[:, 1] - two_best[:, 0], len(directions))[:-1].argmin())


def _refined(points: np.ndarray, votes: np.ndarray, directions: np.ndarray, rounds: int) -> tuple[np.ndarray, float]:
    rows = np.arange(len(points))
    for _ in range(rounds):
        projections = points @ directions.T
        nearest = projections.argmax(axis=1)
        lengths = np.maximum(projections[rows, nearest], 0)
        directions = unit_rows(csr_array((votes * lengths, (nearest, rows)), (len(directions), len(rows))) @ points)
    return directions, float((votes * lengths**2).sum())
