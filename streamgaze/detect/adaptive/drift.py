"""What the drift network sees, to tell pursuit from fixation within one spell of slow gaze."""

import math

from streamgaze.detect.adaptive.grid import TICK_S, dot, level, mean, scaled, velocity
from streamgaze.detect.adaptive.motion import squashed
from streamgaze.detect.adaptive.network import Singles, rough_log
from streamgaze.kernels import Record, Records, inlined, streaming_kernel

FLOATS = "drift_h drift_v prior_h prior_v prior_s spell_s left_h left_v leap_h leap_v "
FLOATS += "trend_h trend_v course_h course_v lately habit "
FLAGS = "still "
INTS = "spell_tick described_tick "
_FLOOR = 0.1  # (deg/s)^2
_LANDING = 10  # ticks after a saccade, which are left out as the eye is still settling
_MOST_BACK = 750
_TREND_S, _LATELY_S = 0.6, 2.0
_HABIT, _HABIT_S = 2.5, 10.0
# Gaze that stays in place is no pursuit, though the real sets have few long or sudden stops to learn that from.
_STILL_SPEED, _STILL_ODDS, _STARE_S = 0.4, -3.0, 1.0
_TURNING_SPEED = 1.6  # deg/s. Gaze that follows a target to and fro also gets nowhere.
_CLEAN, _LEANING, _DOUBT = 6.0, 0.5, 0.3


@inlined
def blur_of(s: Record, interval_s: float) -> float:
    """How far noise hides a slow drift, as a level. The same noise hides more at a lower rate."""
    return float(s.middle_noise + 3 * rough_log(max(interval_s / 0.008, 1.0)))


@inlined
def odds(s: Record, said: float, blur: float, interval_s: float) -> float:
    """The log odds of pursuit, from what the network said.

    Pursuit is likelier while the viewer has been pursuing, and less so where noise hides the evidence.
    """
    said = min(said, _STILL_ODDS) if s.still else said
    s.habit += (squashed(said + 1, 1.5) - s.habit) * max(interval_s, 0.02) / _HABIT_S
    return float(said + _LEANING + _HABIT * s.habit - _DOUBT * min(max(blur - _CLEAN, 0.0), 8.0))


@inlined
def forget(s: Record) -> None:
    s.drift_h = s.drift_v = s.trend_h = s.trend_v = s.course_h = s.course_v = s.spell_s = s.lately = (
        s.habit
    ) = 0.0


@inlined
def begin_spell(grid: Records, s: Record, tick: int) -> None:
    leap = mean(grid, tick, tick + 8) - complex(s.left_h, s.left_v) if s.spell_s else 0j
    s.prior_h, s.prior_v, s.prior_s, s.leap_h, s.leap_v = (
        s.drift_h,
        s.drift_v,
        s.spell_s,
        leap.real,
        leap.imag,
    )
    s.spell_tick = s.described_tick = tick


@streaming_kernel
def describe(grid: Records, s: Record, tick: int, end: int, ended: bool, blur: float, out: Singles) -> None:
    """The spell is known to last up to `end`, where it has `ended` or the known data has."""
    start = s.spell_tick + min(_LANDING, (end - s.spell_tick) // 4)
    first, stop = max(start, tick - _MOST_BACK), max(end, start + 4)
    whole, near = _drift(grid, first, stop), max(start, min(tick, stop - 60) - 50)
    heading = _unit(whole, 0.25)
    _steadiness(grid, first, stop, out, 0)
    _steadiness(grid, near, stop, out, 6)
    _steadiness(grid, max(start, tick - 130), stop, out, 12)
    out[18] = level(_drift(grid, near, max(min(tick + 50, stop), near + 4)), _FLOOR)
    out[19] = level(_drift(grid, max(start, min(tick, stop - 30)), stop), _FLOOR)
    out[20] = level(_drift(grid, near, min(max(tick, near + 30), stop)), _FLOOR)
    out[21], out[22], out[23] = (
        rough_log(min(tick - s.spell_tick, 200) + 10),
        rough_log(end - tick + 10),
        ended,
    )

    prior, leap, trend = (
        complex(s.prior_h, s.prior_v),
        complex(s.leap_h, s.leap_v),
        complex(s.trend_h, s.trend_v),
    )
    out[24], out[25], out[26] = (
        level(prior, _FLOOR),
        squashed(dot(prior, heading), 2),
        rough_log(s.prior_s + 0.05),
    )
    out[27], out[28] = level(leap, 0.05), dot(_unit(leap, 0.05), heading)
    out[29], out[30], out[31] = level(trend, _FLOOR), squashed(dot(trend, heading), 2), s.lately
    out[32] = dot(_unit(leap, 0.05), _unit(prior, 0.25))

    left, newest = mean(grid, stop - 4, stop), s.ticks - 1
    onward = after = 0j
    if ended and newest >= stop + 24:
        landed = min(stop + 40, newest)
        onward = mean(grid, landed - 8, landed) - left
        if newest >= stop + 70:
            after = _drift(grid, stop + 40, min(newest, stop + 120))
    out[33], out[34] = level(onward, 0.05), dot(_unit(onward, 0.05), heading)
    out[35], out[36] = level(after, _FLOOR), squashed(dot(after, heading), 3)
    course = complex(s.course_h, s.course_v)
    out[5], out[11], out[17] = (
        level(trend + whole, _FLOOR),
        level(course, _FLOOR / 4),
        squashed(dot(course, heading), 1),
    )
    out[37], out[38] = max(blur, _CLEAN), level(prior + whole, _FLOOR)
    out[39] = level(
        _drift(grid, max(start, min(tick, stop - 20) - 20), min(max(tick, start + 20) + 20, stop)), _FLOOR
    )
    # As the lid opens, and the pupil settles after it, gaze seems to drift up or down.
    out[40], out[41] = abs(heading.imag), rough_log(min(tick - s.first_tick, 500) + 50)

    elapsed = max(tick - s.described_tick, 8) * TICK_S
    elapsed *= min((stop - first) / 120, 1.0)  # a short spell's drift says little
    speed = math.sqrt(dot(whole, whole))
    trend += scaled(scaled(whole, 1 / (1 + speed / 30)) - trend, min(elapsed / _TREND_S, 1.0))
    course += scaled(scaled(whole, 1 / (1 + speed / 5)) - course, min(elapsed / _LATELY_S, 1.0))
    s.lately += (squashed(speed * speed, 4) - s.lately) * min(elapsed / _LATELY_S, 1.0)
    s.still = _is_still(grid, max(start, tick - 130), stop, (stop - first) * TICK_S, speed)
    s.course_h, s.course_v = course.real, course.imag
    s.drift_h, s.drift_v, s.trend_h, s.trend_v = whole.real, whole.imag, trend.real, trend.imag
    s.left_h, s.left_v, s.spell_s, s.described_tick = left.real, left.imag, (stop - first) * TICK_S, tick


@inlined
def _is_still(grid: Records, recent: int, stop: int, lasted_s: float, speed: float) -> bool:
    """Over the whole spell so far or, where the noise lets that be seen, in each half of its recent part."""
    if lasted_s > _STARE_S and speed < _STILL_SPEED:
        return abs(_drift(grid, recent, stop)) < _TURNING_SPEED
    middle = (recent + stop) // 2
    halves = max(abs(_drift(grid, recent, middle)), abs(_drift(grid, middle, stop)))
    return stop - recent > 150 and halves < _STILL_SPEED


@inlined
def _drift(grid: Records, first: int, stop: int) -> complex:
    half = max((stop - first) // 2, 1)
    return velocity(grid, stop - half, half)


@inlined
def _unit(z: complex, floor: float) -> complex:
    return scaled(z, 1 / math.sqrt(dot(z, z) + floor))


@inlined
def _steadiness(grid: Records, first: int, stop: int, out: Singles, place: int) -> None:
    """A pursuit moves in each part of a window. Noise, or a small saccade that was missed, does not."""
    drift, quarter = _drift(grid, first, stop), max((stop - first) // 4, 1)
    heading = _unit(drift, 0.01)
    a, b = velocity(grid, stop - 3 * quarter, quarter), velocity(grid, stop - 2 * quarter, quarter)
    c = velocity(grid, stop - quarter, quarter)
    out[place], out[place + 1] = level(drift, _FLOOR), rough_log(stop - first)
    out[place + 2] = squashed(min(dot(a, heading), dot(b, heading), dot(c, heading)), 2)
    out[place + 3] = squashed(dot(c, heading), 2)
    out[place + 4] = rough_log(
        dot(a - drift, a - drift) + dot(b - drift, b - drift) + dot(c - drift, c - drift) + _FLOOR
    )
