"""Finds room for boxes, so that none overlaps another or leaves the canvas."""

import numpy as np
from numpy.typing import NDArray

from tingchao.reports.charts.parts import Point

_TURN = np.pi * (3 - np.sqrt(5))  # a sunflower's, which spreads points evenly
_SPOTS = 2400
_SPIRAL = np.sqrt(np.arange(_SPOTS) / _SPOTS)[:, None] * np.column_stack(
    [np.cos(_TURN * np.arange(_SPOTS)), np.sin(_TURN * np.arange(_SPOTS))]
)


class Space:
    """Boxes are given by their centre and size."""

    def __init__(self, width: float, height: float) -> None:
        self._size = np.array([width, height])
        self._centres = np.empty((0, 2))
        self._halves = np.empty((0, 2))

    def take_near(self, point: Point, size: Point, reach: Point) -> Point | None:
        """The nearest free spot within an ellipse, or None."""
        return self.take_first(np.array(point) + _SPIRAL * reach, size)

    def take_first(self, spots: NDArray[np.float64], size: Point) -> Point | None:
        half = np.array(size) / 2
        spots = spots[((spots >= half) & (spots <= self._size - half)).all(axis=1)]
        clearance = self._halves + half
        for start in range(0, len(spots), 300):  # most boxes fit early
            tried = spots[start : start + 300]
            is_hit = np.abs(tried[:, :1] - self._centres[:, 0]) < clearance[:, 0]
            is_hit &= np.abs(tried[:, 1:] - self._centres[:, 1]) < clearance[:, 1]
            if len(free := tried[~is_hit.any(axis=1)]):
                spot = float(free[0, 0]), float(free[0, 1])
                self.take(spot, size)
                return spot
        return None

    def take(self, point: Point, size: Point) -> None:
        self._centres = np.vstack([self._centres, point])
        self._halves = np.vstack([self._halves, np.array(size) / 2])
