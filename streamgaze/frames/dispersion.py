"""How widely a set of gaze points is spread: the Gini index and the BVCEA (Urruty et al. 2007, 5.1)."""

import math

import numpy as np
from numpy.typing import ArrayLike

from streamgaze.errors import SettingsError
from streamgaze.kernels import Floats, kernel
from streamgaze.screen import Screen
from streamgaze.settings import FrameSettings, checked


def gini(points: ArrayLike, screen: Screen, grid: tuple[int, int] = (8, 6)) -> float | None:
    """1 - sum of squared shares over a grid of columns x rows. None below two points on the screen."""
    columns, rows = checked({"grid": np.asarray(grid).tolist()}, FrameSettings).grid
    x, y = _coordinates(points)
    width, height = float(screen.width_px), float(screen.height_px)
    inside = (x >= 0) & (x < width) & (y >= 0) & (y < height)
    return grid_gini(x[inside], y[inside], width, height, columns, rows) if inside.sum() >= 2 else None


def bvcea(points: ArrayLike, k: float = 1) -> float | None:
    """The area of the ellipse that holds 1 - exp(-k) of a normal spread. None below three points."""
    x, y = _coordinates(points)
    k = checked({"bvcea_k": float(k)}, FrameSettings).bvcea_k
    return ellipse_area(*moments(x, y)[2:], k) if len(x) >= 3 else None


def _coordinates(points: ArrayLike) -> tuple[Floats, Floats]:
    array = np.asarray(points, np.float64)
    if array.size and (array.ndim != 2 or array.shape[1] != 2):
        raise SettingsError(f"Points must have the shape (n, 2), one x and y per row, not {array.shape}.")
    array = array.reshape(-1, 2)
    found = np.isfinite(array).all(axis=1)
    return array[found, 0], array[found, 1]


@kernel
def cell_of(x: float, y: float, width: float, height: float, columns: int, rows: int) -> tuple[int, int]:
    return min(int(y * rows / height), rows - 1), min(int(x * columns / width), columns - 1)


@kernel
def grid_gini(x: Floats, y: Floats, width: float, height: float, columns: int, rows: int) -> float:
    counts = np.zeros((rows, columns), np.int32)
    squares = 0
    for k in range(len(x)):
        row, column = cell_of(x[k], y[k], width, height, columns, rows)
        squares += 2 * counts[row, column] + 1
        counts[row, column] += 1
    return 1 - squares / len(x) ** 2


@kernel
def moments(x: Floats, y: Floats) -> tuple[float, float, float, float, float]:
    """The means of x and y, their sample variances, and their covariance."""
    mean_x = mean_y = xx = yy = xy = 0.0
    for k in range(len(x)):
        mean_x += x[k]
        mean_y += y[k]
    mean_x, mean_y = mean_x / len(x), mean_y / len(x)
    for k in range(len(x)):
        xx += (x[k] - mean_x) ** 2
        yy += (y[k] - mean_y) ** 2
        xy += (x[k] - mean_x) * (y[k] - mean_y)
    return mean_x, mean_y, xx / (len(x) - 1), yy / (len(x) - 1), xy / (len(x) - 1)


def ellipse_area(variance_x: float, variance_y: float, covariance: float, k: float) -> float:
    return 2 * k * math.pi * math.sqrt(max(variance_x * variance_y - covariance**2, 0.0))
