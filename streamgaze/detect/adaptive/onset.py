"""The early notice of a saccade, from the newest samples alone."""

from streamgaze.detect.adaptive.grid import FINE, MIDDLE, at, dot
from streamgaze.detect.samples import SLACK_S
from streamgaze.kernels import Record, Records, inlined

FLOATS = "alarm_t "
INTS = "alarms "
_SLOWEST_LEVEL = 9.3  # 25 deg/s
_ABOVE_NOISE = 3.4  # 3.2 times its speed
_QUIET_S = 0.03 - SLACK_S  # since the last fast sample, or an oscillation would be announced too


@inlined
def watch(grid: Records, s: Record, row: Record) -> None:
    """Mark the row at which gaze has just set off."""
    fine, middle = at(grid, s.ticks - 1 - FINE), at(grid, s.ticks - 1 - MIDDLE)
    if fine.fine_level > max(_SLOWEST_LEVEL, s.fine_noise + _ABOVE_NOISE):
        sustained = middle.middle_level > max(_SLOWEST_LEVEL - 1, s.middle_noise + _ABOVE_NOISE)
        if sustained and dot(fine.fine, middle.middle) > 0:
            if row.t - s.alarm_t > _QUIET_S + row.interval and s.noise_ticks > 25:
                row.alarm, s.alarms = 2 * s.alarms + 1, s.alarms + 1
            s.alarm_t = row.t
