"""One gaze position from two eyes, such that losing or regaining an eye makes no saccade.

The eyes never quite agree, so a plain mean of whichever are there jumps by half their distance. Here a lone
eye is shifted by the recent half distance, and when the other returns the result eases back to the mean.
"""

import numpy as np
from numpy.typing import NDArray

from streamgaze.device import Eyes, Floats

MEMORY_S = 0.25
FARTHEST = 1e6  # in any unit, a position beyond this is a code for loss
_USUAL_RATE_HZ = 250.0
_BLOCK = 16_384  # stays in the processor's cache


class EyeFusion:
    """Follows one viewer. The result does not depend on how the samples are chunked."""

    def __init__(self, eyes: Eyes = "average", rate_hz: float | None = None) -> None:
        self._eyes = eyes
        rate_hz = min(rate_hz, 10_000) if rate_hz and rate_hz > 0 else _USUAL_RATE_HZ
        self._span = max(8, round(MEMORY_S * rate_hz))
        self._sums: Floats | None = None  # running totals of the half distance, over the last span
        self._side = 0.0  # the eye that was last alone: 1 for left, -1 for right
        self._since = self._span  # binocular samples since then

    def push(self, left_x: Floats, left_y: Floats, right_x: Floats, right_y: Floats) -> tuple[Floats, Floats]:
        """Takes NaN where an eye is lost, and gives new arrays with NaN where there is no gaze."""
        gaze = np.empty((2, len(left_x)))
        for start in range(0, len(left_x), _BLOCK):
            rows = slice(start, start + _BLOCK)
            eyes = np.array([left_x[rows], left_y[rows], right_x[rows], right_y[rows]], np.float64)
            gaze[:, rows] = self._fuse(eyes)
        return gaze[0], gaze[1]

    def _fuse(self, eyes: Floats) -> Floats:
        left, right = eyes[:2], eyes[2:]
        seen = np.abs(eyes) < FARTHEST
        if not (complete := seen.all()):
            has_left, has_right = seen[0] & seen[1], seen[2] & seen[3]
            np.copyto(left, np.nan, where=~has_left)
            np.copyto(right, np.nan, where=~has_right)
        if self._eyes in ("left", "right"):
            return left if self._eyes == "left" else right
        mean, half = (left + right) / 2, (right - left) / 2
        if self._eyes == "strict":
            return mean
        if complete and self._since >= self._span:
            self._remember(half)
            return mean
        has_left, has_right = seen[0] & seen[1], seen[2] & seen[3]
        both, alone = has_left & has_right, np.flatnonzero(has_left != has_right)
        count = np.cumsum(both)
        if self._sums is None and (self._side or (len(alone) and not count[alone[0]])):
            self._sums = np.zeros((2, self._span + 1))  # it began with one eye, which had no shift
        sums = self._remember(half.compress(both, axis=1))

        def shift(rows: NDArray[np.intp]) -> Floats:
            ends = count[rows]
            return np.asarray((sums.take(ends + self._span, axis=1) - sums.take(ends, axis=1)) / self._span)

        sides = np.append(self._side, np.where(has_left[alone], 1.0, -1.0))
        counts = np.append(-self._since, count[alone])
        last = np.cumsum(has_left != has_right)
        since = count - counts[last]
        easing = np.flatnonzero(both & (since < self._span))
        weight = sides[last[easing]] * (1 - since[easing] / self._span)
        mean[:, easing] += weight * (shift(easing) - half.take(easing, axis=1))
        lone = np.fmax(left.take(alone, axis=1), right.take(alone, axis=1))
        mean[:, alone] = lone + sides[1:] * shift(alone)
        self._side, self._since = float(sides[-1]), int(since[-1])
        return mean

    def _remember(self, half: Floats) -> Floats:
        """The running totals from a span before these half distances to their end."""
        if self._sums is None:
            if not half.size:
                return np.zeros((2, self._span + 1))
            self._sums = half[:, :1] * np.arange(self._span + 1)
        sums = np.concatenate((self._sums, half), axis=1)
        np.cumsum(sums[:, self._span :], axis=1, out=sums[:, self._span :])
        self._sums = sums[:, -self._span - 1 :]
        return sums
