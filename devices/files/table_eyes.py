"""One viewer's gaze from a table's position columns: which eyes were seen, and how they combine."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from streamgaze.device import Eyes
from streamgaze.errors import SourceError

from ..eyes import EyeFusion
from .cells import trimmed
from .columns import Header
from .profiles import SIDES

if TYPE_CHECKING:
    from streamgaze.kernels import Floats

# As both coordinates of one eye, these are codes for loss. Averaged in, they would halve the position.
_LOSS_CODES = (0, -1, -32768)


class TableEyes:
    def __init__(self, header: Header, eyes: Eyes | None, rate_hz: float) -> None:
        self._profile, self._eyes = header.profile, eyes or "average"
        self._sides = [side for side in SIDES if side + "x" in header.columns]
        self._fusion = EyeFusion(self._eyes, rate_hz)
        self._found: set[str] = set()
        self._coded = 0
        wanted = {"average": [], "strict": ["left_", "right_"]}.get(self._eyes, [self._eyes + "_"])
        self._unmet = not set(wanted) <= set(self._sides)
        if self._unmet and len(wanted) == 1 and "" not in self._sides:
            raise SourceError(f"it has no columns for the {self._eyes} eye; correct --eyes.")
        fusable = len(self._sides) == 3 and self._profile.x_is_mean
        self._as_given = "" in self._sides and (self._unmet or not (wanted or fusable))

    def gaze(self, rows: pl.DataFrame) -> tuple[Floats, Floats]:
        if self._as_given and not self._profile.signature:
            return rows["x"].to_numpy(), rows["y"].to_numpy()
        both, left, right = (self._seen(rows, side) for side in SIDES)
        if self._as_given:
            return both[0], both[1]
        if self._eyes in ("average", "strict"):
            # The vendor's own mean holds while it has both eyes.
            correction = np.nan_to_num(both - (left + right) / 2)
            left, right = left + correction, right + correction
        if self._unmet:
            gaze = np.fmax(left, right)
        else:
            gaze = np.array(self._fusion.push(left[0], left[1], right[0], right[1]))
        return gaze[0], gaze[1]

    def _seen(self, rows: pl.DataFrame, side: str) -> Floats:
        """Rows of x and y, NaN where lost."""
        if side not in self._sides:
            return np.full((2, len(rows)), np.nan)
        x, y = points = np.array([rows[side + axis].to_numpy() for axis in "xy"])
        tests = {role: test(trimmed(role)) for role, test in self._profile.is_seen.items() if role in rows}
        per_eye = {role: tests.pop(role) for role in list(tests) if role.startswith(SIDES[1:])}
        if side + "valid" in per_eye:
            tests[side] = per_eye[side + "valid"]
        elif not side and len(per_eye) == 2:
            tests[side] = pl.any_horizontal(per_eye.values())
        seen = np.isfinite(points).all(axis=0)
        if tests:
            seen &= rows.select(pl.all_horizontal(tests.values()).fill_null(False)).to_series().to_numpy()
        if self._profile.zero_is_lost or (side and not self._profile.signature):
            coded = seen & (x == y) & np.isin(x, _LOSS_CODES)
            self._coded += int(np.count_nonzero(coded))
            seen &= ~coded
        points[:, ~seen] = np.nan
        if side and seen.any():
            self._found.add(side[:-1])
        return points

    @property
    def description(self) -> str:
        if self._as_given:
            return "combined in the file" if len(self._sides) == 3 else ""
        if self._eyes in ("left", "right"):
            return self._eyes
        if len(self._found) < 2:
            return "".join(self._found)
        return "left and right, averaged" + (" where both were seen" if self._eyes == "strict" else "")

    def notes(self) -> list[str]:
        notes = []
        if self._unmet:
            notes.append(
                f"--eyes {self._eyes} has no effect, as the file does not have columns for each eye."
            )
        if self._coded and not self._profile.signature:
            notes.append(
                f"Took an eye as lost where its x and y are both 0, -1 or -32768 ({self._coded:,} times)."
            )
        return notes
