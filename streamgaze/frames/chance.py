"""The dispersion to expect by chance: that of as many points, drawn from other times in the same stimulus."""

from collections import deque

import numpy as np

from streamgaze.frames import points as p
from streamgaze.frames.dispersion import cell_of, ellipse_area
from streamgaze.kernels import Floats, kernel
from streamgaze.settings import FrameSettings
from streamgaze.stimulus import Stimulus

APART_S = 2.0  # gaze that is closer in time is much the same gaze
LEAST_S = 1.0


class Chance:
    """Pools the points of the frames that have gone out, once playback has moved away from them."""

    def __init__(self, settings: FrameSettings, stimulus: Stimulus) -> None:
        self._k, self._size, self._fps = settings.bvcea_k, stimulus.size or (0.0, 0.0), stimulus.fps or 0.0
        self._cells = np.zeros(settings.grid[::-1])
        self._sums = np.zeros(7)
        self._recent: deque[tuple[int, Floats]] = deque()
        self._pooled = 0
        self._spread: tuple[float, float] | None = None

    def add(self, frame: int, points: Floats) -> None:
        self._recent.append((frame, points))
        # With personal timelines a frame comes several times, so the length needs a bound of its own.
        while (
            abs(frame - self._recent[0][0]) >= APART_S * self._fps
            or len(self._recent) > 8 * APART_S * self._fps + 1
        ):
            n, gini, xx, yy, xy = _pool(self._recent.popleft()[1], *self._size, self._cells, self._sums)
            self._pooled += 1
            if self._pooled >= LEAST_S * self._fps and n >= 3:
                self._spread = (gini, ellipse_area(xx, yy, xy, self._k))

    def expected(self, count: int) -> tuple[float | None, float | None]:
        """Gini and BVCEA for `count` viewers. Small samples of any spread come out less dispersed."""
        if not self._spread or count < 2:
            return None, None
        gini, area = self._spread
        return gini * (1 - 1 / count), area * (count - 2) / (count - 1) if count > 2 else None


@kernel
def _pool(
    points: Floats, width: float, height: float, cells: Floats, sums: Floats
) -> tuple[float, float, float, float, float]:
    """Add points. Gives the pool's size, Gini index, variances and covariance."""
    for point in points:
        x, y = point[p.X], point[p.Y]
        if 0 <= x < width and 0 <= y < height:
            cell = cell_of(x, y, width, height, cells.shape[1], cells.shape[0])
            for place, value in enumerate((1.0, 2 * cells[cell] + 1, x, y, x * x, y * y, x * y)):
                sums[place] += value
            cells[cell] += 1
    n = max(sums[0], 1.0)
    x, y = sums[2] / n, sums[3] / n
    return sums[0], 1 - sums[1] / n**2, sums[4] / n - x * x, sums[5] / n - y * y, sums[6] / n - x * y
