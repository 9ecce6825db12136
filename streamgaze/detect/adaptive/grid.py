"""Gaze on a steady 2 ms grid, whatever the tracker's rate. Points and velocities are complex, in degrees.

Each tick holds the integral of the line through the samples, so the mean over any window costs one subtraction.
"""

import numpy as np

from streamgaze.detect.adaptive.network import rough_log
from streamgaze.kernels import Record, Records, inlined, streaming_kernel

TICK_S = 0.002
TICKS = 1024
MARGIN = 48  # ticks by which the first and last positions are held, for windows that reach past them
FINE, MIDDLE, COARSE = 2, 4, 10  # a velocity runs between the means of this many ticks on either side
_FLOOR = 4.0  # (deg/s)^2. Slower than this, all speeds are alike.
_SETTLING_TICKS = 20.0
_NOISE_STEP = 0.02

TICK = np.dtype(
    [
        ("area", "c16"),
        ("filled_s", "f8"),  # time so far without a measurement
        ("fine", "c8"),
        ("middle", "c8"),
        ("fine_level", "f4"),  # a level is the logarithm of a squared speed
        ("middle_level", "f4"),
        ("coarse_level", "f4"),
        ("fine_noise", "f4"),  # the running median of the level
        ("middle_noise", "f4"),
    ],
    align=True,
)
FLOATS = "grid_t last_t last_h last_v area_h area_v filled_s fine_noise middle_noise "
INTS = "ticks first_tick last_tick noise_ticks "


@inlined
def at(grid: Records, tick: int) -> Record:
    return grid[tick & (TICKS - 1)]


@inlined
def mean(grid: Records, first: int, stop: int) -> complex:
    return scaled(at(grid, stop).area - at(grid, first).area, 1 / ((stop - first) * TICK_S))


@inlined
def velocity(grid: Records, tick: int, reach: int) -> complex:
    bend = at(grid, tick + reach).area + at(grid, tick - reach).area - scaled(at(grid, tick).area, 2.0)
    return scaled(bend, 1 / (reach * TICK_S) ** 2)


@inlined
def scaled(z: complex, factor: float) -> complex:
    return complex(z.real * factor, z.imag * factor)


@inlined
def dot(a: complex, b: complex) -> float:
    return a.real * b.real + a.imag * b.imag


@inlined
def level(z: complex, floor: float) -> float:
    return rough_log(dot(z, z) + floor)


@inlined
def ticks_in(seconds: float) -> int:
    """Half a tick goes up, however the stamps were rounded."""
    return int(seconds * (1 / TICK_S) + 0.501)


@inlined
def tick_of(s: Record, t: float) -> int:
    return int(s.first_tick + ticks_in(t - s.grid_t))


@streaming_kernel
def begin(grid: Records, s: Record, row: Record) -> None:
    """Start a stretch of unbroken data. Only the noise levels carry over from the one before."""
    s.first_tick, s.last_tick, s.ticks = 2 * MARGIN, 1 << 60, 0
    s.grid_t, s.last_t, s.last_h, s.last_v = row.t, row.t, row.h, row.v
    s.area_h = s.area_v = s.filled_s = 0.0
    for tick in range(s.first_tick + 1):
        _put(grid, s, scaled(complex(row.h, row.v), (tick - s.first_tick) * TICK_S))


@inlined
def extend(grid: Records, s: Record, t: float, h: float, v: float, interval: float) -> None:
    step, start = t - s.last_t, complex(s.last_h, s.last_v)
    slope = scaled(complex(h, v) - start, 0.5 / max(step, 1e-9))
    filled = step > 1.6 * interval + 0.0021
    for tick in range(s.ticks, s.first_tick + int((t - s.grid_t) * (1 / TICK_S) + 1e-3) + 1):
        into = (tick - s.first_tick) * TICK_S - (s.last_t - s.grid_t)
        s.filled_s += filled * TICK_S
        _put(grid, s, complex(s.area_h, s.area_v) + scaled(start + scaled(slope, into), into))
        if not filled and s.first_tick + 2 * MIDDLE < s.ticks < s.last_tick:
            _follow_noise(grid, s)
    s.area_h += (s.last_h + h) * 0.5 * step
    s.area_v += (s.last_v + v) * 0.5 * step
    s.last_t, s.last_h, s.last_v = t, h, v


@streaming_kernel
def finish(grid: Records, s: Record) -> None:
    s.last_tick = s.ticks - 1
    extend(grid, s, s.last_t + MARGIN * TICK_S, s.last_h, s.last_v, 1.0)


@inlined
def _put(grid: Records, s: Record, area: complex) -> None:
    now = s.ticks
    s.ticks += 1
    tick = at(grid, now)
    tick.area, tick.filled_s, tick.fine_noise, tick.middle_noise = (
        area,
        s.filled_s,
        s.fine_noise,
        s.middle_noise,
    )
    fine, middle = velocity(grid, now - FINE, FINE), velocity(grid, now - MIDDLE, MIDDLE)
    at(grid, now - FINE).fine, at(grid, now - FINE).fine_level = fine, level(fine, _FLOOR)
    at(grid, now - MIDDLE).middle, at(grid, now - MIDDLE).middle_level = middle, level(middle, _FLOOR)
    at(grid, now - COARSE).coarse_level = level(velocity(grid, now - COARSE, COARSE), _FLOOR)


@inlined
def _follow_noise(grid: Records, s: Record) -> None:
    """Step towards each new level by a fixed amount, which tracks the median and ignores saccades."""
    fine, middle = at(grid, s.ticks - 1 - FINE).fine_level, at(grid, s.ticks - 1 - MIDDLE).middle_level
    s.noise_ticks += 1
    step = _NOISE_STEP
    if s.noise_ticks < _SETTLING_TICKS / _NOISE_STEP / 4:
        step = max(step, _SETTLING_TICKS / 4 / s.noise_ticks)
    s.fine_noise += min(max(fine - s.fine_noise, -step), step)
    s.middle_noise += min(max(middle - s.middle_noise, -step), step)
