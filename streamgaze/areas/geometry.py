"""Where an area is at a video time, and which points it holds."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from streamgaze.areas.options import Area
from streamgaze.kernels import Floats

_ELLIPSE_CORNERS = 48


class Region:
    """An area's key frames as arrays of corners. A box is its top left and bottom right."""

    def __init__(self, area: Area) -> None:
        self.area, self.name = area, area.name
        self.start = -math.inf if area.start is None else area.start
        self.end = math.inf if area.end is None else area.end
        keys = area.key_frames
        self.times = np.array([key.t for key in keys], np.float64)
        self.corners = np.array(
            [(k.box[:2], (k.box[0] + k.box[2], k.box[1] + k.box[3])) if k.box else k.points for k in keys],
            np.float64,
        )
        self.moving = len(keys) > 1
        self.left, self.top = self.corners.min(axis=(0, 1)).tolist()
        self.right, self.bottom = self.corners.max(axis=(0, 1)).tolist()

    def contains(self, x: Floats, y: Floats, t: Floats) -> NDArray[np.bool_]:
        """`t` has one time for all the points, or one for each. `start` and `end` are left to the caller."""
        corners = self._corners_at(t)
        xs, ys = corners[..., 0], corners[..., 1]
        inside: NDArray[np.bool_]
        if self.area.shape == "polygon":
            x, y = x[:, None], y[:, None]
            across, down = np.roll(xs, 1, axis=1) - xs, np.roll(ys, 1, axis=1)
            straddles = (ys > y) != (down > y)
            to_the_right = ((x - xs) * (down - ys) - (y - ys) * across) * (down - ys) < 0
            inside = (straddles & to_the_right).sum(axis=1) % 2 == 1
        else:
            u, v = (x - xs[:, 0]) / (xs[:, 1] - xs[:, 0]), (y - ys[:, 0]) / (ys[:, 1] - ys[:, 0])
            if self.area.shape == "ellipse":
                inside = (u - 0.5) ** 2 + (v - 0.5) ** 2 <= 0.25
            else:
                inside = (u >= 0) & (u < 1) & (v >= 0) & (v < 1)
        return inside

    def outline(self, key: int) -> Floats:
        corners: Floats = self.corners[key]
        if self.area.shape == "polygon":
            return corners
        turn = np.linspace(0, math.tau, _ELLIPSE_CORNERS, endpoint=False)
        ring = 0.5 + 0.5 * np.column_stack([np.cos(turn), np.sin(turn)])
        unit = ring if self.area.shape == "ellipse" else np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
        placed: Floats = corners[0] + unit * (corners[1] - corners[0])
        return placed

    def _corners_at(self, t: Floats) -> Floats:
        if not self.moving:
            return self.corners
        place = np.interp(t, self.times, np.arange(len(self.times)))
        key = np.minimum(place.astype(np.int64), len(self.times) - 2)
        before, after = self.corners[key], self.corners[key + 1]
        between: Floats = before + (after - before) * (place - key)[:, None, None]
        return between


class Atlas:
    """The regions of each stimulus."""

    def __init__(self, areas: Sequence[Area], former: "Atlas | None" = None) -> None:
        kept = {region.area: region for region in former.regions} if former else {}
        self.regions: list[Region] = [kept.get(area) or Region(area) for area in areas]
        self._on: dict[str, list[Region]] = {}

    def on(self, stimulus: str) -> list[Region]:
        if stimulus not in self._on:
            self._on[stimulus] = [r for r in self.regions if r.area.stimulus in (None, stimulus)]
        return self._on[stimulus]

    def counts(self, stimulus: str, t: float, x: Floats, y: Floats) -> dict[str, int]:
        """How many of the points each area holds, of the areas that exist at `t`."""
        present, time = (r for r in self.on(stimulus) if r.start <= t < r.end), np.array([t])
        return {region.name: int(np.count_nonzero(region.contains(x, y, time))) for region in present}
