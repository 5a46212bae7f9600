"""All that lies between two int8 products, in one pass over each row. In torch, the passes cost what int8 saves."""

import math

import numpy as np
from numba import njit

Rows = tuple[np.ndarray, np.ndarray]  # in int8, and each one's scale
Products = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]  # in int32; rows' scales, columns' scales, and bias

_single = np.float32  # a Python float would widen the arithmetic, and halve its speed


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def quantised(values: np.ndarray) -> Rows:
    rows, scales = np.empty(values.shape, np.int8), np.empty(len(values), np.float32)
    for row in range(len(values)):
        scales[row] = _quantise(values[row], rows[row])
    return rows, scales


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def attended(products: Products, ends: np.ndarray, heads: int) -> np.ndarray:
    """Attention within each text. The products are the queries, keys and values, side by side."""
    width = products[0].shape[1] // 3
    size, found = width // heads, np.empty((len(products[0]), heads, width // heads), np.float32)
    values, damping = np.empty((3 * heads, size), np.float32), _single(1 / math.sqrt(size))
    for text in range(len(ends) - 1):
        first, length = ends[text], ends[text + 1] - ends[text]
        by_head = np.empty((3 * heads, length, size), np.float32)
        for token in range(length):
            _restore(products, first + token, values.reshape(-1))
            for head in range(3 * heads):
                for k in range(size):
                    by_head[head, token, k] = values[head, k]
        ones = np.ones(length, np.float32)
        for head in range(heads):
            weights = by_head[heads + head] @ by_head[head].T  # a column for each query
            _exponentiate(weights, damping)
            mixed, totals = weights.T @ by_head[2 * heads + head], ones @ weights
            for token in range(length):
                row, share = np.uint64(first + token), _single(1) / totals[token]
                for k in range(size):
                    found[row, head, k] = mixed[token, k] * share
    return found.reshape(-1, width)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def gelu(products: Products) -> Rows:
    rows, scales = np.empty(products[0].shape, np.int8), np.empty(len(products[0]), np.float32)
    values = np.empty(products[0].shape[1], np.float32)
    for row in range(len(rows)):
        _restore(products, row, values)
        for k in range(len(values)):
            x = values[k]
            values[k] = _single(0.5) * x * (_single(1) + _tanh(x * (_single(0.7978846) + _single(0.0356774) * x * x)))
        scales[row] = _quantise(values, rows[row])
    return rows, scales


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def add_and_normalise(products: Products, tokens: np.ndarray, gain: np.ndarray, bias: np.ndarray, least: float) -> Rows:
    """Into `tokens`."""
    rows, scales = np.empty(tokens.shape, np.int8), np.empty(len(tokens), np.float32)
    values = np.empty(tokens.shape[1], np.float32)
    for row in range(len(rows)):
        _restore(products, row, values)
        token, total, squares = tokens[row], _single(0), _single(0)
        for k in range(len(values)):
            values[k] += token[k]
            total += values[k]
        mean = total / _single(len(values))
        for k in range(len(values)):
            squares += (values[k] - mean) * (values[k] - mean)
        scale = _single(1 / math.sqrt(squares / len(values) + least))
        for k in range(len(values)):
            token[k] = (values[k] - mean) * scale * gain[k] + bias[k]
        scales[row] = _quantise(token, rows[row])
    return rows, scales


@njit(inline="always")
def _restore(products: Products, row: int, values: np.ndarray) -> None:
    whole, scale, column_scales, bias = products[0][row], products[1][row], products[2], products[3]
    for k in range(len(values)):
        values[k] = _single(whole[k]) * scale * column_scales[k] + bias[k]


@njit(inline="always")
def _quantise(values: np.ndarray, row: np.ndarray) -> np.float32:
    bits, largest = values.view(np.int32), np.int32(1)  # sizes compare as their bits do, and that loop vectorises
    for k in range(len(bits)):
        largest = max(largest, np.int32(bits[k] & 0x7FFFFFFF))
    scale = max(np.int32(largest).view(np.float32), _single(1e-12)) / _single(127)
    for k in range(len(values)):
        row[k] = np.int32(np.rint(values[k] / scale))
    return scale


@njit(inline="always")
def _tanh(x: np.float32) -> np.float32:
    """Lambert's continued fraction, which vectorises."""
    x = min(max(x, _single(-4.97)), _single(4.97))
    square = x * x
    above = _single(135135) + square * (_single(17325) + square * (_single(378) + square))
    return x * above / (_single(135135) + square * (_single(62370) + square * (_single(3150) + _single(28) * square)))


@njit(inline="always")
def _exponentiate(logits: np.ndarray, damping: np.float32) -> None:
    """In place, and less the largest of each column. A series for the 32nd root vectorises, as exp does not."""
    largest = logits[0].copy()
    for row in range(len(logits)):
        for k in range(len(largest)):
            largest[k] = max(largest[k], logits[row, k])
    for row in range(len(logits)):
        for k in range(len(largest)):
            logits[row, k] -= largest[k]
    flat = logits.reshape(-1)
    for k in range(len(flat)):
        x = max(flat[k] * damping, _single(-20)) / _single(32)
        root = _single(1) + x * (_single(1) + x * (_single(1 / 2) + x * (_single(1 / 6) + x * _single(1 / 24))))
        for _ in range(5):
            root *= root
        flat[k] = root
