"""Map a device's clock onto ours."""

from collections import deque
from typing import NamedTuple

import numpy as np

from streamgaze.device import Floats
from streamgaze.inputs import OUT_OF_ORDER_S

SETTLE_S = 0.25  # samples are held this long while an unknown offset is estimated
JUMP_S = 1.0
FOREIGN_S = 5.0  # stamps that are older than this on arrival are not on the clock that was measured
WINDOW_S = 2.0
TOLERANCE_S = 0.0015
STEP_ABOVE_S = 0.05
# Drift is followed in steps far smaller than a sampling interval, so that velocities do not feel them.
SLEW_S, SLEW_EVERY_S = 1e-4, 0.1


class Piece(NamedTuple):
    t: Floats  # on the device's clock
    x: Floats
    y: Floats
    arrived: float

    @property
    def delay(self) -> float:
        return self.arrived - float(self.t[-1])


class ClockMap:
    """Finds the offset to add to one device's stamps.

    An offset that the adapter measured is used if it is plausible. Otherwise it is the least delay between
    a stamp and its arrival, which is wrong by the link's shortest latency.
    """

    def __init__(self) -> None:
        self.offset: float | None = None
        self.foreign = False  # the measured offset was implausible
        self._held: list[Piece] = []
        self._measured: float | None = None
        self._last_t = self._last_arrival = self._slewed_at = 0.0
        self._least_delay = float("inf")
        self._delays: deque[float] = deque(maxlen=round(WINDOW_S / SLEW_EVERY_S))

    def add(self, piece: Piece, measured: float | None, trusted: bool) -> list[tuple[Piece, float]]:
        """The pieces that can go on, each with its offset. Stamps must be finite."""
        self._measured = measured
        last_t, step = piece.t.item(-1), piece.t.item(-1) - self._last_t
        elapsed = piece.arrived - self._last_arrival
        if trusted and measured is not None:
            self.offset = measured if self.offset is None else self.offset
        elif self.offset is None and measured is not None and not self._held and _fits(piece, measured):
            self.offset = measured
        elif self.offset is None or self._held or step < -JUMP_S / 2 or self._leaps(piece, step, elapsed):
            self._held.append(piece)
            return self.release(piece.arrived)
        if len(piece.t) > 2:  # the cleaner deals with a lone stray
            piece = self._without_strays(piece, last_t, self.offset)
        self._last_t, self._last_arrival = last_t, piece.arrived
        self._least_delay = min(self._least_delay, piece.arrived - last_t)
        if piece.arrived - self._slewed_at >= SLEW_EVERY_S:
            self._follow_drift(piece.arrived)
        return [(piece, self.offset)]

    def release(self, time: float) -> list[tuple[Piece, float]]:
        """The held pieces, once they have been watched for long enough by `time`."""
        if not self._held or time - self._held[0].arrived < SETTLE_S:
            return []
        held, self._held, old = self._held, [], self.offset
        usual = sorted(held[-3:], key=lambda piece: piece.delay)[min(len(held), 3) // 2]
        if self._measured is not None and _fits(usual, self._measured):
            new, self.foreign = self._measured, False
        elif old is not None and abs(usual.delay - old) < JUMP_S / 2:
            new = old  # it was a stray stamp
        else:
            new = min(piece.delay for piece in held if piece.delay > usual.delay - JUMP_S)
            self.foreign = self._measured is not None
        if old is not None and abs(new - old) < JUMP_S / 2:
            held = [self._without_strays(piece, usual.t.item(-1), old) for piece in held]
        self.offset, self._last_t, self._last_arrival = new, float(held[-1].t[-1]), held[-1].arrived
        self._delays.clear()
        self._least_delay = float("inf")
        return [part for piece in held for part in _divided(piece, new if old is None else old, new)]

    def _without_strays(self, piece: Piece, reached: float, offset: float) -> Piece:
        """Stamps from the future would close all frames up to then. Out of order, they are dropped and counted."""
        limit = max(reached, piece.arrived - offset) + JUMP_S
        if piece.t.max() <= limit:
            return piece
        stray = piece.t > limit
        latest = np.maximum.accumulate(np.where(stray, self._last_t, piece.t))
        return piece._replace(t=np.where(stray, latest - OUT_OF_ORDER_S, piece.t))

    def _leaps(self, piece: Piece, step: float, elapsed: float) -> bool:
        """Whether the stamps skip more time than has passed, into the future. A backlog does neither."""
        if step <= elapsed + JUMP_S or piece.delay - (self.offset or 0) > -JUMP_S / 2:
            return False
        return bool(np.diff(piece.t, prepend=self._last_t).max() > elapsed + JUMP_S)

    def _follow_drift(self, time: float) -> None:
        assert self.offset is not None
        self._delays.append(self._least_delay)
        self._slewed_at, self._least_delay = time, float("inf")
        if self._measured is not None and not self.foreign:
            wanted = self._measured
        elif len(self._delays) == self._delays.maxlen and max(self._delays) - min(self._delays) < JUMP_S / 5:
            wanted = min(self._delays)
        else:
            return  # the delay is not steady, so it tells of a backlog and not of the clock
        error = wanted - self.offset
        if abs(error) > STEP_ABOVE_S:
            self.offset = wanted
        elif abs(error) > TOLERANCE_S:
            self.offset += SLEW_S if error > 0 else -SLEW_S


def _fits(piece: Piece, offset: float) -> bool:
    return bool(piece.t[0] + offset < piece.arrived + JUMP_S and piece.delay - offset < FOREIGN_S)


def _divided(piece: Piece, old: float, new: float) -> list[tuple[Piece, float]]:
    """Samples from before a jump keep the old offset."""
    age = piece.arrived - piece.t
    before = np.abs(age - old) < np.abs(age - new)
    count = len(before) if before.all() else int(before.argmin())
    parts = ((slice(count), old), (slice(count, None), new))
    return [
        (Piece(piece.t[rows], piece.x[rows], piece.y[rows], piece.arrived), offset)
        for rows, offset in parts
        if len(piece.t[rows])
    ]
