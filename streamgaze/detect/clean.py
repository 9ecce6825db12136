"""The first stage: put stamps in order, convert to degrees, fill short gaps and pad long ones."""

import math

from streamgaze.detect.options import DetectorOptions
from streamgaze.detect.samples import END, FILLED, LOST, MEASURED, OTHER, PADDED, SLACK_S
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel
from streamgaze.screen import Screen

MAX_RATE_HZ = 20_000.0  # samples past this rate are dropped, so a frozen clock cannot fill the memory
MAX_BURST = 64.0
BACKWARD_JUMP_S = 0.5  # a stamp further back is a new clock, not a sample out of order
FORWARD_JUMP_S = 10.0
MAX_STAMP_S = 1e11
MAX_INTERVAL_S = 0.21  # longer steps are gaps, and say nothing of the rate
# Trackers code loss as -32768, 1e8 and the like. No screen is looked at from 85 degrees aside.
MAX_TANGENT = 11.4

_STATE = layout(
    floats="centre_x centre_y scale_x scale_y max_gap padding max_blink "
    "last_t last_x last_y measured_t resumed_t interval credit held_t held_x held_y absent_s tracked_s",
    ints="written settled measured_row steps seen lost dropped jumps breaks held_index",
    flags="open in_loss holding",
)


def cleaner_state(screen: Screen, options: DetectorOptions) -> Records:
    across, down = screen.distance_px
    return state(
        _STATE,
        centre_x=screen.width_px / 2,
        centre_y=screen.height_px / 2,
        scale_x=1 / across,
        scale_y=1 / down,
        max_gap=options.max_gap_s + SLACK_S,
        padding=options.loss_padding_s - SLACK_S,
        max_blink=options.max_blink_s + SLACK_S,
        last_t=math.nan,
        interval=0.04,
        credit=MAX_BURST,
    )


def rows_needed(samples: int) -> int:
    """Each sample, and one held from before, may bring a gap's row with it; closing adds one more."""
    return 2 * samples + 3


@streaming_kernel
def clean(t: Floats, x: Floats, y: Floats, ring: Records, states: Records, close: bool) -> tuple[int, int]:
    """Append samples to the ring. Returns how many rows are settled, and how many are written."""
    s = states[0]
    for k in range(len(t)):
        index = s.seen
        s.seen += 1
        if not abs(t[k]) < MAX_STAMP_S:
            s.dropped += 1
            continue
        if s.holding:
            s.holding = False
            if abs(t[k] - s.held_t) < abs(t[k] - s.last_t):
                _append(ring, s, s.held_t, s.held_x, s.held_y, s.held_index)
            else:
                s.dropped += 1
        step = t[k] - s.last_t
        if step > _longest_step(s) or step < -BACKWARD_JUMP_S:
            # A gap, a new clock or one stray stamp: the next sample tells which.
            s.holding = True
            s.held_t, s.held_x, s.held_y, s.held_index = t[k], x[k], y[k], index
        elif step < 0 or (step == 0 and x[k] == s.last_x and y[k] == s.last_y):
            s.dropped += 1
        else:
            _append(ring, s, t[k], x[k], y[k], index)
    if close:
        if s.holding:
            s.holding = False
            s.dropped += 1
        _close(ring, s)
    mask = len(ring) - 1
    if s.open and not s.in_loss:
        # The newest rows may yet turn out to be next to a loss.
        settled = s.measured_row + 1
        while settled > s.settled and s.measured_t - ring[(settled - 1) & mask].t < s.padding:
            settled -= 1
        s.settled = max(s.settled, settled)
    else:
        s.settled = s.written
    return s.settled, s.written


@inlined
def _longest_step(s: Record) -> float:
    return float(max(s.max_gap, 2.5 * s.interval))


@inlined
def _append(ring: Records, s: Record, t: float, x: float, y: float, index: int) -> None:
    step = t - s.last_t
    if not 0 <= step <= _longest_step(s):
        _bridge(ring, s, t, step)
    else:
        s.credit = min(s.credit + step * MAX_RATE_HZ, MAX_BURST)
        if s.credit < 1:
            s.dropped += 1
            return
        s.credit -= 1
    if 0 <= step <= MAX_INTERVAL_S:
        s.steps = min(s.steps + 1, 128)
        s.interval += (step - s.interval) * (1 / s.steps)
    s.last_t, s.last_x, s.last_y = t, x, y

    across, down = (x - s.centre_x) * s.scale_x, (y - s.centre_y) * s.scale_y
    measured = abs(across) < MAX_TANGENT and abs(down) < MAX_TANGENT
    if not s.open:
        s.open, s.in_loss = True, not measured
        s.resumed_t = -math.inf
        s.measured_row = s.written - 1
    elif s.in_loss:
        s.resumed_t = t
    elif (s.measured_row < s.written - 1 or not measured) and t - s.measured_t > s.max_gap:
        _begin_loss(ring, s)
        s.resumed_t = t

    if not measured:
        s.lost += 1
        _write(ring, s, t, LOST, index)
        return
    row = _write(ring, s, t, PADDED if t - s.resumed_t < s.padding else MEASURED, index)
    row.x, row.y, row.h, row.v = x, y, _atan_degrees(across), _atan_degrees(down)
    if not s.in_loss and s.measured_row < s.written - 2:
        _fill(ring, s)
    s.in_loss = False
    s.measured_row, s.measured_t = s.written - 1, t


@inlined
def _write(ring: Records, s: Record, t: float, kind: int, index: int) -> Record:
    row = ring[s.written & (len(ring) - 1)]
    s.written += 1
    row.t, row.interval, row.index = t, s.interval, index
    row.kind, row.label, row.starts, row.alarm = kind, OTHER, False, 0
    return row


@streaming_kernel
def _bridge(ring: Records, s: Record, t: float, step: float) -> None:
    """Deal with a step that is no ordinary one. It is NaN before the first sample."""
    # With the last stamp added, this is the time in ordinary steps, which so need no adding up.
    s.tracked_s -= t if math.isnan(step) else step
    s.breaks += 1
    if step < 0 or step > FORWARD_JUMP_S:
        s.jumps += 1
    elif step > 0:
        s.absent_s += step - s.interval
    if not 0 <= step <= s.max_blink:
        _close(ring, s)
    elif s.open:
        if not s.in_loss:
            _begin_loss(ring, s)
        _write(ring, s, s.last_t + s.interval, LOST, -1)


@streaming_kernel
def _begin_loss(ring: Records, s: Record) -> None:
    s.in_loss = True
    for earlier in range(s.measured_row, s.settled - 1, -1):
        row = ring[earlier & (len(ring) - 1)]
        if row.kind > FILLED or s.measured_t - row.t >= s.padding:
            break
        row.kind = PADDED


@streaming_kernel
def _fill(ring: Records, s: Record) -> None:
    mask = len(ring) - 1
    before, after = ring[s.measured_row & mask], ring[(s.written - 1) & mask]
    for between in range(s.measured_row + 1, s.written - 1):
        row = ring[between & mask]
        share = (row.t - before.t) / (after.t - before.t) if after.t > before.t else 0.0
        row.x, row.y = before.x + share * (after.x - before.x), before.y + share * (after.y - before.y)
        row.h, row.v = before.h + share * (after.h - before.h), before.v + share * (after.v - before.v)
        row.kind = PADDED if row.t - s.resumed_t < s.padding else FILLED


@streaming_kernel
def _close(ring: Records, s: Record) -> None:
    if s.open:
        _write(ring, s, s.last_t, END, -1)
        s.open = False


@inlined
def _atan_degrees(tangent: float) -> float:
    """A series that is exact to 1e-8 degrees on the screen, and several times faster than libm there."""
    if abs(tangent) > 0.6:
        return math.degrees(math.atan(tangent))
    square = tangent * tangent
    fourth = square * square
    even = _C0 + fourth * (_C2 + fourth * (_C4 + fourth * _C6))
    odd = _C1 + fourth * (_C3 + fourth * (_C5 + fourth * _C7))
    return float(tangent * (even + square * odd))


# Chebyshev interpolation of degrees(atan(u)) / u, in powers of u squared, for u up to 0.6.
_C0, _C1, _C2, _C3 = 57.29577950388, -19.09858988991, 11.45896208046, -8.180697385046
_C4, _C5, _C6, _C7 = 6.315997375667, -4.889953098424, 3.224573802569, -1.231626037678
