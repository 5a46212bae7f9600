"""Sparse matrices: keeping the largest of each row, and storing them without pickle."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array, diags_array


@dataclass
class Stored:
    data: np.ndarray
    indices: np.ndarray
    starts: np.ndarray
    columns: int

    @classmethod
    def of(cls, matrix: csr_array) -> "Stored":
        return cls(matrix.data.astype(np.float32), matrix.indices, matrix.indptr, int(matrix.shape[1]))

    @cached_property
    def matrix(self) -> csr_array:
        matrix = csr_array((self.data, self.indices, self.starts), (len(self.starts) - 1, self.columns))
        matrix.check_format()  # a damaged file's indices would be followed blindly
        return matrix


def largest_in_rows(matrix: csr_array, most: int) -> csr_array:
    """Without what is zero or less.

    >>> largest_in_rows(csr_array([[1.0, 3, 2], [-1, 0, 5]]), 2).toarray().tolist()
    [[0.0, 3.0, 2.0], [0.0, 0.0, 5.0]]
    """
    kept = csr_array(matrix, copy=True)
    for row in np.flatnonzero(np.diff(kept.indptr) > most):
        values = kept.data[kept.indptr[row] : kept.indptr[row + 1]]
        values[np.argpartition(values, -most)[:-most]] = 0
    kept.data[kept.data < 0] = 0
    kept.eliminate_zeros()
    return kept


def scaled_rows(matrix: csr_array, factors: np.ndarray) -> csr_array:
    return csr_array(diags_array(factors.astype(np.float32)) @ matrix)


def shares_in_rows(matrix: csr_array) -> csr_array:
    return scaled_rows(matrix, 1 / np.maximum(matrix.sum(axis=1), 1e-30))


def membership(groups: np.ndarray, count: int) -> csr_array:
    """A row for each group, with a 1 in the columns of its members. A negative group is none."""
    members = np.flatnonzero(groups >= 0)
    return csr_array((np.ones(len(members), np.float32), (groups[members], members)), (count, len(groups)))


def heaviest_in_rows(matrix: csr_array) -> np.ndarray:
    """The column of each row's largest value, or -1 where it has none. SciPy's `argmax` walks the rows in Python.

    >>> heaviest_in_rows(csr_array([[1.0, 3, 3], [0, 0, 0], [2, 0, 1]])).tolist()
    [1, -1, 0]
    """
    cells = matrix.tocoo()
    largest = np.flatnonzero(cells.data == matrix.max(axis=1).toarray()[cells.row])[::-1]
    columns = np.full(matrix.shape[0], -1)
    columns[cells.row[largest]] = cells.col[largest]
    return columns
