"""What is seen of a slow tracker's gaze: the steps between the samples themselves.

A saccade there has a sample or two, which the grid would smear over their neighbours.
"""

import math

from streamgaze.detect.adaptive.grid import dot, level, scaled
from streamgaze.detect.adaptive.motion import squashed
from streamgaze.detect.adaptive.network import Singles, rough_log
from streamgaze.detect.samples import MEASURED
from streamgaze.kernels import Record, Records, inlined, streaming_kernel

FLOATS = "step_noise "  # a running low quantile of the level of the change from one step to the next
INTS = "first_row noise_steps "
BACK, AHEAD = 4, 3  # samples
_FLOOR = 0.03**2  # deg^2
_NOISE_MEMORY = 100  # samples


@inlined
def _row(ring: Records, s: Record, member: int, stop: int) -> Record:
    """The first and the newest sample stand in for those beyond them."""
    return ring[min(max(member, s.first_row), stop - 1) & (len(ring) - 1)]


@inlined
def _place(ring: Records, s: Record, member: int, stop: int) -> complex:
    row = _row(ring, s, member, stop)
    return complex(row.h, row.v)


@inlined
def _step(ring: Records, s: Record, member: int, stop: int) -> complex:
    return _place(ring, s, member, stop) - _place(ring, s, member - 1, stop)


@streaming_kernel
def follow_noise(ring: Records, s: Record, now: int) -> None:
    if (
        _row(ring, s, now - 1, now).kind == _row(ring, s, now - 2, now).kind == MEASURED
        and now > s.first_row + 1
    ):
        surplus = (
            level(_step(ring, s, now, now + 1) - _step(ring, s, now - 1, now + 1), _FLOOR) - s.step_noise
        )
        s.noise_steps = min(s.noise_steps + 1, _NOISE_MEMORY)
        s.step_noise += surplus if s.noise_steps == 1 else min(max(surplus, -2.5), 1.0) * 2 / s.noise_steps


@streaming_kernel
def describe(ring: Records, s: Record, stop: int, interval_s: float, out: Singles) -> None:
    """The features of the row that is being judged. Rows from `stop` on have not come yet."""
    now = s.judged
    here, course = _place(ring, s, now, stop), 0j
    for member in range(now - 1, now + 3):
        step = _step(ring, s, member, stop)
        course += scaled(step, math.sqrt(dot(step, step)))
    direction = scaled(course, 1 / math.sqrt(dot(course, course) + 1e-9))
    noise = 2.0**s.step_noise
    floor, scale = 0.25 * noise, 0.1 + math.sqrt(noise)
    for k in range(BACK + AHEAD):
        step = _step(ring, s, now - BACK + 1 + k, stop)
        out[k], out[7 + k] = level(step, floor) - s.step_noise, _signed(dot(step, direction), scale)
    for side in range(2):
        sign, total = 2 * side - 1, 0j
        for k in range(1, 4):
            total += _place(ring, s, now + sign * k, stop) - here
            away = scaled(total, 1 / k)
            out[14 + 3 * side + k - 1] = _row(ring, s, now + sign * k, stop).kind != MEASURED
            if k > 1:
                place = 20 + 4 * side + 2 * (k - 2)
                out[place], out[place + 1] = (
                    level(away, floor) - s.step_noise,
                    _signed(dot(away, direction), scale),
                )
        waited = abs(_row(ring, s, now + sign, stop).t - _row(ring, s, now, stop).t)
        out[28 + side] = min(max(waited / interval_s, 1.0), 3.0)
    for k in range(4):  # the lid moves gaze up and down
        out[30 + k] = _signed(abs(_step(ring, s, now - 1 + k, stop).imag), scale)
    out[34], out[35], out[36] = abs(direction.imag), s.step_noise, rough_log(min(interval_s, 0.07))
    out[37], out[38] = min(now - s.first_row, 8), min(stop - 1 - now, AHEAD)
    out[39] = s.last_tick < s.ticks


@inlined
def _signed(length: float, scale: float) -> float:
    """Fine near the noise, and still growing for the longest saccades."""
    return squashed(length, scale) + squashed(length, 10 * scale)
