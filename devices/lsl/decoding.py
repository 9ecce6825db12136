"""Turn a stream's rows of channels into gaze, or into the texts of markers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from streamgaze.device import Floats

from ..eyes import FARTHEST, EyeFusion
from .layout import Layout, Point

Rows = NDArray[Any]


class GazeDecoder:
    """Follows one stream. The result does not depend on how the rows are chunked."""

    def __init__(self, layout: Layout) -> None:
        self._layout, self._profile = layout, layout.profile
        self._fusion = EyeFusion(layout.eyes, layout.rate_hz)
        self._previous: Rows | None = None

    def push(self, rows: Rows, stamps: Floats) -> tuple[Floats, Floats, Floats]:
        """t, x and y in the device's units, NaN when lost. With `layout.stamp`, t is not on LSL's clock."""
        stamp, points = self._layout.stamp, self._layout.points
        if stamp is not None and len(rows):
            rows = rows[~self._repeated(rows[:, [stamp]])]
            stamps = rows[:, stamp].astype(np.float64) / 1000
        elif self._profile.repeats and len(rows):
            # Lost samples are all alike, and are not repeats.
            fresh = ~self._repeated(rows) | np.isnan(self._position(rows, points[0])[0])
            rows, stamps = rows[fresh], stamps[fresh]
        if len(points) == 1:
            return stamps, *self._position(rows, points[0])
        return stamps, *self._fusion.push(*self._position(rows, points[0]), *self._position(rows, points[1]))

    def _repeated(self, rows: Rows) -> NDArray[np.bool_]:
        before = np.full(rows[:1].shape, np.nan) if self._previous is None else self._previous
        self._previous = rows[-1:].copy()
        return np.asarray((rows == np.concatenate((before, rows[:-1]))).all(axis=1))

    def _position(self, rows: Rows, point: Point) -> tuple[Floats, Floats]:
        profile = self._profile
        x, y = rows[:, point.x].astype(np.float64), rows[:, point.y].astype(np.float64)
        seen = np.maximum(np.abs(x), np.abs(y)) < FARTHEST
        if profile.limits:
            seen &= (np.minimum(x, y) >= profile.limits[0]) & (np.maximum(x, y) <= profile.limits[1])
        for code in profile.lost_values:  # one coordinate of 0 is just the screen's edge
            seen &= (x != code) & (y != code) if code else (x != 0) | (y != 0)
        if point.valid:
            confidence = np.fmax.reduce(rows[:, point.valid], axis=1)
            seen &= (confidence > 0) & (confidence >= profile.min_confidence)
        if not seen.all():
            x[~seen] = y[~seen] = np.nan
        return x, y


class MarkerDecoder:
    def __init__(self, rate_hz: float) -> None:
        self._steady = rate_hz > 0
        self._previous: Rows | int = 0

    def push(self, rows: Rows, stamps: Floats) -> list[tuple[float, str]]:
        """Stamps and texts. Numbers at a steady rate are a trigger line, of which only onsets are markers."""
        if self._steady and rows.dtype != object and len(rows):
            before = np.roll(rows, 1, axis=0)
            before[0], self._previous = self._previous, rows[-1].copy()
            onsets = (rows != before).any(axis=1) & rows.any(axis=1)
            rows, stamps = rows[onsets], stamps[onsets]
        return [(t, " ".join(map(_as_text, row))) for t, row in zip(stamps.tolist(), rows, strict=True)]


def _as_text(value: Any) -> str:
    if isinstance(value, bytes):
        return value.decode("utf-8", "replace")
    return value if isinstance(value, str) else str(value).removesuffix(".0")
