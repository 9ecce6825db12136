"""Heat maps: weights summed on a grid over the stimulus, and blurred with a Gaussian."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

Heat = NDArray[np.float64]
_CELLS_PER_SIGMA = 4
_MOST_CELLS = 512  # along the longer side, unless a shape is asked for
_REACH = 4  # in sigmas: gaze this far off the stimulus still warms its edge
_SEGMENT_BATCH = 2_000


class HeatGrid:
    """Makes maps of a stimulus of `size` (width, height), in weight per square pixel.

    `sigma` is the Gaussian's standard deviation in pixels: one number, or one for x and one for y. A map has
    `shape` (rows, columns) and covers the stimulus exactly. For a video, make the grid once.
    """

    def __init__(
        self, size: tuple[float, float], sigma: ArrayLike, shape: tuple[int, int] | None = None
    ) -> None:
        extent, sigmas = np.array(size, float), np.broadcast_to(np.asarray(sigma, float), 2)
        self._step = np.maximum(sigmas / _CELLS_PER_SIGMA, extent.max() / _MOST_CELLS)
        self._origin = -_REACH * sigmas
        self._nodes = np.ceil((extent - 2 * self._origin) / self._step).astype(int) + 2
        cells = shape[::-1] if shape else np.ceil(extent * _MOST_CELLS / extent.max()).astype(int)
        self._across, self._down = (
            _blur(
                (np.arange(cells[axis]) + 0.5) * extent[axis] / cells[axis],
                self._origin[axis] + np.arange(self._nodes[axis]) * self._step[axis],
                max(sigmas[axis], self._step[axis]),
            )
            for axis in (0, 1)
        )

    def of_points(self, points: ArrayLike, weights: ArrayLike = 1.0) -> Heat:
        """From rows of x, y. A row with a NaN counts for nothing."""
        return self._down @ self._summed(points, weights) @ self._across.T

    def of_segments(self, segments: ArrayLike, weights: ArrayLike = 1.0) -> Heat:
        """From rows of x0, y0, x1, y1. A segment lays down its weight for each pixel of its length."""
        rows = np.asarray(segments, float).reshape(-1, 4)
        finite = np.isfinite(rows).all(axis=1)
        rows, each = rows[finite], np.broadcast_to(np.asarray(weights, float), len(finite))[finite]
        total = np.zeros(self._nodes[::-1])
        for first in range(0, len(rows), _SEGMENT_BATCH):
            part = slice(first, first + _SEGMENT_BATCH)
            start, span = rows[part, :2], rows[part, 2:] - rows[part, :2]
            counts = np.clip(np.ceil(np.hypot(*(span / self._step).T)), 1, 4 * _MOST_CELLS).astype(int)
            owner = np.repeat(np.arange(len(counts)), counts)
            along = (np.arange(len(owner)) - (counts.cumsum() - counts)[owner] + 0.5) / counts[owner]
            shares = each[part] * np.hypot(*span.T) / counts
            total += self._summed(start[owner] + along[:, None] * span[owner], shares[owner])
        return self._down @ total @ self._across.T

    def _summed(self, points: ArrayLike, weights: ArrayLike) -> Heat:
        """Each weight is shared among its four nodes, so that a peak is not moved to the nearest."""
        places = (np.asarray(points, float).reshape(-1, 2) - self._origin) / self._step
        each = np.broadcast_to(np.asarray(weights, float), len(places))
        inside = ((places >= 0) & (places < self._nodes - 1)).all(axis=1) & np.isfinite(each)
        places, each = places[inside], each[inside]
        (column, row), (right, below) = places.astype(int).T, (places % 1).T
        columns, rows = self._nodes
        total = np.zeros(rows * columns)
        for down, share_y in enumerate((1 - below, below)):
            for across, share_x in enumerate((1 - right, right)):
                nodes = (row + down) * columns + column + across
                total += np.bincount(nodes, each * share_x * share_y, len(total))
        return total.reshape(rows, columns)


def _blur(centres: Heat, nodes: Heat, sigma: float) -> Heat:
    return np.exp(-0.5 * ((centres[:, None] - nodes) / sigma) ** 2) / (sigma * math.sqrt(math.tau))
