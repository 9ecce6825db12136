"""One viewer's stored samples, as every file reader hands them over."""

from __future__ import annotations

import tempfile
import threading
import weakref
from bisect import bisect_left
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Literal, NamedTuple

import msgspec
import numpy as np
from numpy.typing import ArrayLike

from streamgaze.areas.options import Areas
from streamgaze.device import Device, Eyes, Origin, Unit
from streamgaze.inputs import Mark, Playback
from streamgaze.screen import Screen, ScreenSettings

if TYPE_CHECKING:  # Reading a file must not import numba.
    from streamgaze.kernels import Floats

BLOCK_SAMPLES = 65_536
SPOOL_MEMORY_BYTES = 32 << 20
LONGEST_BURST_S = 0.25


class TableOptions(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """What the user says about a table. Whatever is None is worked out from the file, or asked for."""

    time_column: str | None = None
    x_column: str | None = None
    y_column: str | None = None
    viewer_column: str | None = None
    stimulus_column: str | None = None
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    unit: Unit | None = None
    origin: Origin | None = None
    eyes: Eyes | None = None


class Showing(NamedTuple):
    """What a recorded session's settings say was shown, where, and from when."""

    stimulus: str
    rect: tuple[float, float, float, float] | str | None
    video_start: float | str | None


class Session(NamedTuple):
    """What one of our own recordings knows about a viewer, beyond their samples."""

    viewer: str  # their name in the session
    origin: float  # the stamp at which the run started
    since: float | None  # as in `Join`
    clock_offset_s: float
    shared: list[Mark | Playback]  # the viewers of one session hold the same list
    showing: Showing
    drawn: tuple[Areas, Areas] | None = None  # the areas at its start and end, if they were changed

    def marks(self) -> list[tuple[float, str]]:
        """The markers for everyone, and those for this viewer that came before they joined."""
        return [(m.t, m.text) for m in self.shared if type(m) is Mark and m.viewer in (None, self.viewer)]

    def playback(self) -> list[Playback]:
        return [p for p in self.shared if type(p) is Playback and p.viewer in (None, self.viewer)]


class Spool:
    """Samples of many recordings in one temporary file, which stays in memory while it is small."""

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(SPOOL_MEMORY_BYTES)  # noqa: SIM115
        self._lock = threading.Lock()
        weakref.finalize(self, self._file.close)

    def write(self, values: Floats) -> int:
        """Store a contiguous array and return its offset."""
        with self._lock:
            offset = self._file.seek(0, 2)
            self._file.write(values.data)
        return offset

    def read_into(self, values: Floats, offset: int) -> None:
        with self._lock:
            self._file.seek(offset)
            self._file.readinto(values.data.cast("B"))


class Recording:
    """One viewer's samples in file order: seconds, and positions in `unit` from `origin`, NaN when lost."""

    def __init__(
        self,
        name: str,
        path: Path,
        spool: Spool | None = None,
        *,
        format: str = "table",
        unit: Unit = "px",
        origin: Origin = "top-left",
    ) -> None:
        self.name = name
        self.path = path
        self.format = format
        self.unit = unit
        self.origin = origin
        self.scene = False  # these three as in `Device`
        self.stated = self.given = ScreenSettings()
        self.eyes = ""  # which were recorded and how they were combined, if the file tells
        self.session: Session | None = None
        self.replaced = False  # as in `Leave`
        self.markers: list[tuple[float, str]] = []
        self.notes: list[str] = []
        self.samples = 0
        self.lost = 0
        self.missing = 0  # known to have been made, but absent
        self.first_t = self.last_t = float("nan")
        self.first_valid: tuple[float, float] | None = None
        self._earliest, self._latest = float("inf"), float("-inf")
        self._spool = spool or Spool()
        self._pieces: list[tuple[int, int]] = []  # offset in the spool, samples
        # Each piece's last stamp and the samples up to it, until the clock goes back.
        self._in_order: list[tuple[float, int]] = []

    def __repr__(self) -> str:
        return f"<Recording {self.name!r}: {self.samples} samples, {self.lost} lost>"

    def append(self, t: ArrayLike, x: ArrayLike, y: ArrayLike) -> None:
        """Add samples. One with only half a position, or an infinite one, is lost."""
        rows = np.array([t, x, y], np.float64).reshape(3, -1)
        count = rows.shape[1]
        if not count:
            return
        valid = np.isfinite(rows[1]) & np.isfinite(rows[2])
        lost = count - int(np.count_nonzero(valid))
        if lost:
            rows[1:, np.flatnonzero(~valid)] = np.nan
        if self.first_valid is None and lost < count:
            first = valid.argmax()
            self.first_valid = (float(rows[1, first]), float(rows[2, first]))
        if not self.samples:
            self.first_t = float(rows[0, 0])
        earliest, latest = float(rows[0].min()), float(rows[0].max())
        unbroken = self.samples == (self._in_order[-1][1] if self._in_order else 0)
        if unbroken and earliest > max(self._latest, rows[0, 0]) - 0.4 and latest < rows[0, -1] + 0.4:
            self._in_order.append((latest, self.samples + count))
        self.last_t = float(rows[0, -1])
        self._earliest = min(self._earliest, earliest)
        self._latest = max(self._latest, latest)
        self.samples += count
        self.lost += lost
        self._pieces.append((self._spool.write(rows), count))

    def samples_before(self, stamp: float) -> int:
        """How many samples can be skipped unread on the way to this stamp."""
        passed = bisect_left(self._in_order, stamp, key=lambda piece: piece[0])
        return self._in_order[passed - 1][1] if passed else 0

    def blocks(self, start: int = 0, most: int | None = None) -> Iterator[tuple[Floats, Floats, Floats]]:
        """Fresh arrays of t, x and y, at most BLOCK_SAMPLES or `most` long, from sample number `start` on."""
        held: list[Floats] = []
        size, most = 0, min(most or BLOCK_SAMPLES, BLOCK_SAMPLES)
        for offset, count in self._pieces:
            for first in range(start, count, most):
                length = min(most, count - first)
                if size + length > most:
                    yield _joined(held)
                    held, size = [], 0
                held.append(np.empty((3, length)))
                for row, values in enumerate(held[-1]):
                    self._spool.read_into(values, offset + (row * count + first) * values.itemsize)
                size += length
            start = max(start - count, 0)
        if held:
            yield _joined(held)

    def pixel_blocks(
        self, screen: Screen, start: int = 0, most: int | None = None
    ) -> Iterator[tuple[Floats, Floats, Floats]]:
        """As `blocks`, in pixels from the top left."""
        device = self.device
        for t, x, y in self.blocks(start, most):
            yield t, *device.to_pixels(x, y, screen)

    @property
    def device(self) -> Device:
        return Device(self.format, self.unit, self.origin, self.scene, self.stated, self.given)

    @property
    def t(self) -> Floats:
        return self._whole(0)

    @property
    def x(self) -> Floats:
        return self._whole(1)

    @property
    def y(self) -> Floats:
        return self._whole(2)

    @property
    def duration_s(self) -> float:
        """From the earliest stamp to the latest."""
        return self._latest - self._earliest if self.samples else 0.0

    @property
    def rate_hz(self) -> float:
        """The sampling rate in the first block, or 0 where time does not advance."""
        step = typical_step(next(self.blocks())[0], LONGEST_BURST_S) if self.samples else 0.0
        return 1 / step if step else 0.0

    def _whole(self, column: int) -> Floats:
        values = np.empty(self.samples)
        filled = 0
        for block in self.blocks():
            values[filled : filled + len(block[column])] = block[column]
            filled += len(block[column])
        return values


def _joined(pieces: list[Floats]) -> tuple[Floats, Floats, Floats]:
    t, x, y = pieces[0] if len(pieces) == 1 else np.concatenate(pieces, axis=1)
    return t, x, y


def typical_step(t: Floats, longest_burst: float = np.inf) -> float:
    """The time between samples, whatever the jitter, gaps, bursts and repeats. 0 if time stands still.

    A step over `longest_burst` is a gap, never the pause between two bursts.
    """
    steps = np.diff(t)
    if not (steps > 0).any():
        return 0.0
    usual = _middle(steps[steps > 0])
    steps = steps[np.abs(steps) <= max(longest_burst, 3 * usual)]
    # Over a window, early and late stamps cancel out.
    window = min(120, max(1, len(steps) // 4))
    elapsed = np.concatenate(([0.0], np.cumsum(steps)))
    means = (elapsed[window:] - elapsed[:-window]) / window
    overall = _middle(means)
    steady = np.count_nonzero(steps < 0.6 * usual) <= 0.02 * len(steps) and usual > overall / 5
    if steady:  # No short steps make up for the long ones, so those are absent rows.
        return float(steps[(steps > 0.4 * usual) & (steps < 1.6 * usual)].mean())
    if overall <= 0:
        return max(float(steps.mean()), 0.0)
    return float(means[np.abs(means - overall) <= overall / 4].mean())


def _middle(values: Floats) -> float:
    """The lower median, which is one of the values."""
    middle = (len(values) - 1) // 2
    return float(np.partition(values, middle)[middle])
