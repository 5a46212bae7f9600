"""How alike topics are, and where that puts them on a plane."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

from tingchao.reports.charts.chart import Topic

Matrix = NDArray[np.float64]

_PULL = 5  # brings a topic and its nearest neighbour all but together, if they are as alike as such pairs usually are


def similarities(topics: Sequence[Topic], chosen: Sequence[int], vectors: ArrayLike | None = None) -> Matrix:
    """Cosines between the topics at the chosen positions: of their `vectors`, a row each, or else of their keywords."""
    if vectors is None:
        words = dict.fromkeys(word for position in chosen for word in topics[position].keywords)
        columns = {word: column for column, word in enumerate(words)}
        matrix = np.zeros((len(chosen), len(columns)))
        for row, position in enumerate(chosen):
            for word, weight in topics[position].keywords.items():
                matrix[row, columns[word]] = weight
    else:
        matrix = np.asarray(vectors, dtype=float)
        if matrix.ndim != 2 or len(matrix) != len(topics):
            raise ValueError(f"Vectors of shape {matrix.shape} do not give a row to each of {len(topics)} topics.")
        matrix = np.nan_to_num(matrix[list(chosen)])
    matrix = matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
    cosines: Matrix = np.clip(matrix @ matrix.T, -1, 1)
    np.fill_diagonal(cosines, 1)
    return cosines


def plane(cosines: Matrix) -> Matrix:
    """Points in the unit square, by stress majorization that cares most about near pairs.

    Most topics have nothing in common, so PCA would heap them on one spot, and UMAP takes seconds.
    """
    count = len(cosines)
    if count < 3:
        return np.array([[0.5, 0.5]] if count == 1 else [[0.25, 0.5], [0.75, 0.5]])
    # Raw embeddings all look alike, so only what exceeds the usual likeness counts.
    usual = np.quantile(cosines[~np.eye(count, dtype=bool)], 0.75 if count > 12 else 0.5)
    excess = np.clip((cosines - usual) / max(1 - usual, 1e-9), 0, 1)
    least = 0.45 / np.sqrt(count)  # about the room that a topic needs
    wanted = least + (1 - least) * np.exp(-_PULL * excess / max(np.median(np.sort(excess)[:, -2]), 0.1))
    weights = wanted**-3.0
    np.fill_diagonal(weights, 0)
    inverse = np.linalg.inv(np.diag(weights.sum(axis=1)) - weights + 1 / count)
    points = np.random.default_rng(0).normal(size=(count, 2)) @ [1, 1j]
    for _ in range(80):
        pulls = weights * wanted / np.maximum(np.abs(points[:, None] - points), 1e-9)
        points = inverse @ (pulls.sum(axis=1) * points - pulls @ points)
    # The longer side of the cloud goes along the longer side of the canvas.
    points = points * np.exp(-0.5j * np.angle((points**2).sum()))
    flat = np.column_stack([points.real, points.imag])
    extent = np.ptp(flat, axis=0)
    spread: Matrix = 0.5 + (flat - flat.min(axis=0) - extent / 2) / np.maximum(extent, max(extent.max() / 2, 1e-9))
    return spread
