"""Tell slow gaze from a saccade, an oscillation or noise: what is seen of a fast tracker, and the verdict.

Offsets are ticks.
"""

import math

import numpy as np

from streamgaze.detect.adaptive.grid import at, dot, level, mean, scaled, ticks_in
from streamgaze.detect.adaptive.network import OUTPUTS, Singles, rough_log
from streamgaze.kernels import Record, Records, inlined

AHEAD = 26
# The outputs: four classes, and whether a whole saccade has passed since the sample before.
SLOW, FAST, SWING, NOISE, JUMP = range(5)

_FINE_SPEEDS = np.array([-9, -6, -4, -2, -1, 0, 1, 2, 4, 6])
_FINE_ALONG = np.array([-10, -7, -5, -3, -1, 1, 3, 6])
_MIDDLE_SPEEDS = np.array([-24, -18, -13, -8, -4, 0, 4, 8, 13, 20])
_MIDDLE_ALONG = np.array([-16, -10, -5, 0, 5, 10])
_COARSE_SPEEDS = np.array([-32, -20, -10, 0, 8, 16])
_SLOW_ODDS = (0.95, 0.6, 0.5)  # in clean data, where noise blurs the edges of saccades, and at a low rate
_BLURRED = 8.5  # a level, as in `drift.blur_of`
_LEAP_LEVEL = math.log2(180.0**2)
_CALM_LEVEL = math.log2(12.0**2)


@inlined
def is_calm(grid: Records, s: Record, tick: int) -> bool:
    """Whether gaze is so plainly slow that the network need not be asked."""
    return bool(s.stirred + 8 < tick < s.last_tick - AHEAD)


@inlined
def note_stirring(grid: Records, s: Record, tick: int) -> None:
    """Keep `stirred` at the newest tick, up to a little after this one, with more than noise in it."""
    while s.watched < tick + 5:
        s.watched += 1
        watched = at(grid, s.watched)
        noise = watched.middle_noise
        if watched.middle_level > max(_CALM_LEVEL, noise + 3.2) or watched.coarse_level > max(
            _CALM_LEVEL - 0.6, noise - 0.5
        ):
            s.stirred = s.watched


@inlined
def describe(grid: Records, s: Record, tick: int, step_s: float, interval_s: float, out: Singles) -> None:
    later, earlier, here = (
        mean(grid, tick + 8, tick + AHEAD),
        mean(grid, tick - 36, tick - 16),
        mean(grid, tick - 1, tick + 1),
    )
    shift = later - earlier
    direction = scaled(shift, 1 / math.sqrt(dot(shift, shift) + 0.01))
    newest = at(grid, tick + AHEAD)
    # Signed speeds are squashed on a scale that grows with the noise.
    scale = 15 + 0.25 * newest.fine_noise**2
    for k in range(10):
        out[k] = at(grid, tick + _FINE_SPEEDS[k]).fine_level
        out[10 + k] = at(grid, tick + _MIDDLE_SPEEDS[k]).middle_level
    for k in range(8):
        out[20 + k] = squashed(dot(at(grid, tick + _FINE_ALONG[k]).fine, direction), scale)
    for k in range(6):
        out[28 + k] = squashed(dot(at(grid, tick + _MIDDLE_ALONG[k]).middle, direction), scale)
        out[34 + k] = at(grid, tick + _COARSE_SPEEDS[k]).coarse_level
    before = mean(grid, tick - 14, tick - 4)
    out[40], out[41], out[42] = level(later - here, 0.003), level(here - earlier, 0.003), level(shift, 0.003)
    out[43], out[44] = (
        squashed(dot(later - here, direction), 0.5),
        squashed(dot(here - before, direction), 0.5),
    )
    out[45] = level(here - before, 0.003)
    last = tick - min(ticks_in(step_s), 40)
    out[46] = level(here - mean(grid, last - 1, last + 1), 0.003)
    out[47], out[48] = newest.fine_noise, newest.middle_noise
    out[49], out[50] = rough_log(max(interval_s, 0.004)), rough_log(max(step_s, 0.004))
    out[51], out[52] = min(tick - s.first_tick, 80), min(s.last_tick - tick, AHEAD)
    out[53] = at(grid, tick + 6).filled_s - at(grid, tick - 6).filled_s
    out[54] = newest.filled_s - at(grid, tick - AHEAD).filled_s
    out[55] = squashed(dot(at(grid, tick + 2).fine, at(grid, tick - 2).fine), scale * scale)
    out[56] = abs(direction.imag)  # the lid moves gaze up and down
    out[57] = squashed(abs(at(grid, tick).middle.imag), 4 * scale)


@inlined
def verdict(scratch: Singles, blur: float, slow_tracker: bool) -> int:
    """Slow, if that is clearly likelier than all else together. Otherwise the likeliest of the rest."""
    slow, fast, swing, noise = (
        scratch[OUTPUTS],
        scratch[OUTPUTS + 1],
        scratch[OUTPUTS + 2],
        scratch[OUTPUTS + 3],
    )
    best = max(fast, swing, noise)
    if (
        slow > best + 2.0
        or math.exp(fast - slow) + math.exp(swing - slow) + math.exp(noise - slow)
        < _SLOW_ODDS[2 if slow_tracker else int(blur > _BLURRED)]
    ):
        return SLOW
    return FAST if fast == best else SWING if swing == best else NOISE


@inlined
def is_plain_leap(grid: Records, tick: int, step_s: float, least_in_gap: float) -> bool:
    """Whether gaze got here in a way that no noise or pursuit would. No network is trusted to deny that.

    `least_in_gap` is the level of length that stands out from the noise, if a slow tracker has just lost a sample.
    """
    last = tick - min(max(ticks_in(step_s), 1), 40)
    left, landed = mean(grid, last - 1, last), mean(grid, tick, tick + 1)
    length = level(landed - left, 0.0)
    speed = length - 2 * rough_log(max(step_s, 0.004))
    in_gap = length > least_in_gap
    if speed <= at(grid, tick).fine_noise + 7 and not in_gap:
        return False
    # At a low rate a saccade need not look fast, but it is a degree or more between two rests.
    around = max(
        level(left - mean(grid, last - 17, last - 16), 0.0),
        level(mean(grid, tick + 16, tick + 17) - landed, 0.0),
    )
    return bool(speed > _LEAP_LEVEL or length > max(0.0, around + (4.5 if in_gap else 6)))


@inlined
def squashed(value: float, scale: float) -> float:
    return value / (abs(value) + scale)
