"""Make whole, plausible runs of the verdicts on single samples. FIXATION stands for all slow gaze here."""

import math

from streamgaze.detect.adaptive import grid
from streamgaze.detect.samples import FILLED, FIXATION, MAX_MISSING_S, OTHER, PADDED, PSO, SACCADE, SLACK_S
from streamgaze.kernels import Record, Records, inlined, streaming_kernel

# With the slack, whole-millisecond stamps give the same events on any clock.
SHORTEST_FAST_S = 0.007 - SLACK_S
SHORTEST_LOOK_S = 0.04 - SLACK_S
STEADY_S = 0.05 - SLACK_S  # slow gaze next to a loss must last this long
LONGEST_SWING_S = 0.06 - SLACK_S
LONGEST_MOVE_S = 0.25 - SLACK_S
LONGEST_UNREST_S = 0.11 + SLACK_S
JITTER_LEVEL = 1.0  # above `step_noise`
LEAP_LEVEL, LONGEST_LEAP_S = math.log2(0.8**2), 0.05 + SLACK_S
SLOW_TRACKER_S = 0.0105  # with a longer interval, it cannot show an oscillation


@inlined
def continue_run(ring: Records, s: Record, ticks: Records, row: Record, label: int) -> None:
    if row.t - s.judged_t > row.interval + MAX_MISSING_S + SLACK_S and OTHER in (label, s.run_label):
        _begin_lid(ring, s, row.t)
    s.lid = s.lid and label != FIXATION
    if s.lid:
        label = OTHER
    elif label == PSO:
        follows = s.run_label == SACCADE or (s.run_label == PSO and row.t - s.run_t < LONGEST_SWING_S)
        if not follows:  # a slow tracker may have missed all but the end of the saccade
            label = SACCADE if row.interval > SLOW_TRACKER_S and s.run_label == FIXATION else FIXATION
    if label != FIXATION and row.t - s.slow_t > LONGEST_MOVE_S:
        label = OTHER
    if label != s.run_label or row.starts:
        _change_run(ring, s, ticks, row, label)
    if s.run_label == FIXATION:
        s.slow_t = row.t


@streaming_kernel
def _change_run(ring: Records, s: Record, ticks: Records, row: Record, label: int) -> None:
    slow_tracker = row.interval > SLOW_TRACKER_S
    if label == FIXATION and s.run_label != FIXATION:
        _find_leap(ring, s, ticks, row)
        if slow_tracker and _drop_jitter(ring, s, row):
            return
    if slow_tracker and _is_mid_flight(s, row.t, label):
        _relabel_run(ring, s, SACCADE)
        s.run_label, s.run_t = SACCADE, row.t - SHORTEST_LOOK_S
    _end_run(ring, s, row.t, label)
    if s.earlier_label == FIXATION:
        _take_gap(ring, s, row)


@streaming_kernel
def _take_gap(ring: Records, s: Record, row: Record) -> None:
    """A filled gap at the end of a fixation belongs to the move that follows, which began somewhere in it."""
    first = s.judged
    while first > s.final and ring[(first - 1) & (len(ring) - 1)].kind == FILLED:
        first -= 1
        ring[first & (len(ring) - 1)].label = SACCADE if row.starts else s.run_label
    if not row.starts:
        s.run_first = first


@inlined
def _is_mid_flight(s: Record, t: float, following: int) -> bool:
    """Whether the run that ends now is part of the saccade before it, which a slow tracker shows as uneven steps."""
    unrest = (s.run_label == PSO and following == SACCADE) or (s.run_label == OTHER and following != PSO)
    return bool(unrest and s.earlier_label == SACCADE and t - s.run_t <= LONGEST_UNREST_S)


@streaming_kernel
def _drop_jitter(ring: Records, s: Record, row: Record) -> bool:
    """Give a brief unrest back to the fixation before it, if it got no further than the noise does."""
    mask, here = len(ring) - 1, complex(row.h, row.v)
    for member in range(s.judged - 1, s.final - 1, -1):
        before = ring[member & mask]
        away = grid.level(complex(before.h, before.v) - here, 0.0) - s.step_noise
        allowed = JITTER_LEVEL if before.label == FIXATION else JITTER_LEVEL + 2
        if row.t - before.t > LONGEST_UNREST_S or away > allowed:
            break
        if before.label == FIXATION:
            s.run_first, s.run_label, s.run_t = member + 1, FIXATION, row.t - SHORTEST_LOOK_S
            _relabel_run(ring, s, FIXATION)
            return True
    return False


@streaming_kernel
def _begin_lid(ring: Records, s: Record, t: float) -> None:
    """Noise beside a filled gap is a quick blink. The moves into it and out of it are no saccades."""
    s.lid = True
    for member in range(s.judged - 1, s.final - 1, -1):
        row = ring[member & (len(ring) - 1)]
        if row.label == FIXATION:
            return
        row.label = s.run_label = s.earlier_label = OTHER
        s.run_t = t - SHORTEST_LOOK_S


@streaming_kernel
def _end_run(ring: Records, s: Record, t: float, following: int) -> None:
    """A run that is too short to be an event joins a neighbour."""
    lasted, label, earlier = t - s.run_t, s.run_label, s.earlier_label
    if label == FIXATION and lasted < SHORTEST_LOOK_S:
        if following == SACCADE and earlier in (SACCADE, PSO) and lasted < SHORTEST_LOOK_S / 2:
            label = earlier
        elif following == FIXATION and earlier in (FIXATION, SACCADE):
            label = SACCADE  # one jump, seen at several samples
        else:
            label = OTHER
    elif label == OTHER and earlier == following == FIXATION and lasted < SHORTEST_LOOK_S / 2:
        label = FIXATION
    elif (
        label == OTHER
        and earlier in (FIXATION, SACCADE)
        and following == SACCADE
        and lasted < SHORTEST_LOOK_S / 2
    ):
        label = SACCADE
    elif label != FIXATION and lasted < SHORTEST_FAST_S:
        label = following if label == PSO or earlier == OTHER else earlier
        if label == PSO and earlier != PSO:
            label = SACCADE
    if label != s.run_label:
        _relabel_run(ring, s, label)
    if following == PSO and label != SACCADE and label != PSO:
        following = FIXATION
    resumes = label == following and label != s.run_label
    s.earlier_label, s.run_label = label, following
    s.run_first, s.run_t = s.judged, t - (SHORTEST_LOOK_S if resumes and label == earlier else 0.0)


@streaming_kernel
def _find_leap(ring: Records, s: Record, ticks: Records, row: Record) -> None:
    """If gaze is clearly elsewhere after a brief unrest, that was a saccade, however unlike one it looked."""
    for member in range(s.judged - 1, s.final - 1, -1):
        before = ring[member & (len(ring) - 1)]
        if before.label == PSO or row.t - before.t > LONGEST_LEAP_S:
            return
        if before.label == FIXATION:
            left, landed = grid.tick_of(s, before.t), grid.tick_of(s, row.t)
            leap = grid.mean(ticks, landed, landed + 12) - grid.mean(ticks, left - 12, left)
            if grid.level(leap, 0.0) > max(LEAP_LEVEL, s.middle_noise - 8):
                s.run_first, s.run_label, s.run_t = member + 1, SACCADE, row.t - SHORTEST_LOOK_S
                _relabel_run(ring, s, SACCADE)
            return


@streaming_kernel
def _relabel_run(ring: Records, s: Record, label: int) -> None:
    for member in range(max(s.run_first, s.final), s.judged):
        row = ring[member & (len(ring) - 1)]
        row.label, row.starts = label, False


@streaming_kernel
def close(ring: Records, s: Record) -> None:
    """Whatever leads into a loss may be the lid's work, so it becomes part of the loss."""
    s.open = False
    mask, lid = len(ring) - 1, s.judged
    for member in range(s.judged - 1, s.final - 1, -1):
        row = ring[member & mask]
        if row.label == FIXATION and ring[(lid - 1) & mask].t - row.t >= STEADY_S:
            break
        if row.label != FIXATION or row.starts or (member == s.final and s.look == OTHER):
            lid = member
    for member in range(lid, s.judged):
        row = ring[member & mask]
        row.label, row.kind, row.starts = OTHER, PADDED, False
