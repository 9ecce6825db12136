"""Turn TheEyeTribe's frames into samples."""

import math
from collections.abc import Sequence

import numpy as np

from streamgaze.device import Floats

from .protocol import Frame

GAZE, EYES, PRESENCE, FAIL, LOST = 1, 2, 4, 8, 16
WRAP_MS = 2.0**32
_WRAP_SLACK_MS = 3.6e6  # a wrap is still recognised after a break of this length


class GazeReader:
    """For one tracker's frames in order. How they are divided between calls makes no difference."""

    def __init__(self) -> None:
        self._last = (math.nan, 0.0, 0.0)
        self._wrapped_ms = 0.0
        self._half_x = self._half_y = 0.0  # from the left eye's gaze to the middle, when both were last seen

    def samples(self, frames: Sequence[Frame]) -> tuple[Floats, Floats, Floats]:
        """Seconds on the server's clock, and unsmoothed pixels that are NaN when lost."""
        # Frames are Python objects, and live they come singly, so a loop is quicker here than arrays.
        ts, xs, ys = [], [], []
        for frame in frames:
            time, x, y = this = frame.time, frame.raw.x, frame.raw.y
            if this == self._last:
                continue  # a client that polls gets the newest frame again
            if abs(time - self._last[0] + WRAP_MS) < _WRAP_SLACK_MS:
                self._wrapped_ms += WRAP_MS
            self._last, left, right = this, frame.lefteye.raw, frame.righteye.raw
            has_left, has_right = left.x or left.y, right.x or right.y
            if frame.state & (GAZE | FAIL | LOST) != GAZE or not (x or y):
                x = y = math.nan
            elif has_left and has_right:
                self._half_x, self._half_y = (right.x - left.x) / 2, (right.y - left.y) / 2
            elif has_left:  # the server's gaze leaps to the remaining eye's, which would look like a saccade
                x, y = left.x + self._half_x, left.y + self._half_y
            elif has_right:
                x, y = right.x - self._half_x, right.y - self._half_y
            ts.append((time + self._wrapped_ms) / 1000)
            xs.append(x)
            ys.append(y)
        return np.array(ts), np.array(xs), np.array(ys)
