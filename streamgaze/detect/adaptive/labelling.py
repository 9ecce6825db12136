"""Take rows through three steps: onto the grid, judged as slow or fast, and made final.

A row is made final just before the first sample that is over HORIZON_S later is looked at. So no label can
depend on later data, nor on how the data was chunked.
"""

import math

import numpy as np

from streamgaze.detect.adaptive import drift, grid, motion, network, onset, runs, steps
from streamgaze.detect.adaptive.network import DRIFT, MOTION, OUTPUTS, SHAPES, STEPS, Singles
from streamgaze.detect.classifier import Classifier
from streamgaze.detect.options import AdaptiveOptions
from streamgaze.detect.samples import (
    END,
    FILLED,
    FIXATION,
    MEASURED,
    OTHER,
    PADDED,
    PSO,
    PURSUIT,
    SACCADE,
    SLACK_S,
)
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel

HORIZON_S = 0.24 + SLACK_S
BRIDGED_S = 0.085  # the longest step that is no loss, by default and at 30 Hz
LONGEST_STEP_S = 0.6  # more would overrun the grid
DECIDE_EVERY = 10  # ticks
HOLD_S = 0.1 - SLACK_S  # fixation and pursuit each last this long, before and after a change between them
RESOLVE = 0.25  # how sure the network must be to make such a change, as log odds

_STATE = layout(
    floats=grid.FLOATS + drift.FLOATS + onset.FLOATS + steps.FLOATS + "judged_t run_t slow_t look_t",
    ints=grid.INTS
    + drift.INTS
    + onset.INTS
    + steps.INTS
    + "next judged final judged_tick verdict stirred watched "
    "run_first run_label earlier_label scanned look",
    flags=drift.FLAGS + "open jumped landed lid",
)
_LABELS = np.array([FIXATION, SACCADE, PSO, OTHER])  # for each verdict
NO_TRACE = np.empty((len(SHAPES), 0, MOTION[0]), np.float32)


def create(options: AdaptiveOptions, weights: Singles | None = None, trace: Singles = NO_TRACE) -> Classifier:
    """Fitting passes its own weights, and a `trace` to get each network's features by sample."""
    ticks, scratch = np.zeros(grid.TICKS, grid.TICK), np.zeros(network.SCRATCH, np.float32)
    chosen = network.shipped_weights() if weights is None else weights

    def label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
        return _label(ring, states, settled, ticks, chosen, scratch, trace)

    return Classifier(label, state(_STATE), explicit=True)


@streaming_kernel
def _label(
    ring: Records,
    states: Records,
    settled: int,
    ticks: Records,
    weights: Singles,
    scratch: Singles,
    trace: Singles,
) -> tuple[int, int]:
    s = states[0]
    for now in range(s.next, settled):
        row = ring[now & (len(ring) - 1)]
        if row.kind == FILLED:
            continue  # it depends on a later sample, and the grid makes its own line
        closing = s.open and (row.kind > FILLED or row.t - s.last_t > LONGEST_STEP_S)
        if s.open:
            until = (s.last_t + BRIDGED_S if closing else row.t) - HORIZON_S
            _finalise(ring, s, ticks, weights, scratch, trace, until)
        if closing:
            grid.finish(ticks, s)
            _judge(ring, s, ticks, weights, scratch, trace, now)
            runs.close(ring, s)
            _finalise(ring, s, ticks, weights, scratch, trace, math.inf)
        if row.kind > FILLED:
            s.judged = s.final = now + 1
            if row.kind == END:
                s.noise_ticks, s.fine_noise, s.middle_noise = 0, 0.0, 0.0
                s.noise_steps, s.step_noise = 0, 0.0
                drift.forget(s)
        elif s.open:
            grid.extend(ticks, s, row.t, row.h, row.v, row.interval)
            onset.watch(ticks, s, row)
            if row.interval > runs.SLOW_TRACKER_S:
                steps.follow_noise(ring, s, now)
            _judge(ring, s, ticks, weights, scratch, trace, now + 1)
        else:
            _open(s, ticks, row, now)
    s.next = settled
    return s.final, max(min(s.final - 1, s.judged - steps.BACK), 0)


@streaming_kernel
def _open(s: Record, ticks: Records, row: Record, now: int) -> None:
    grid.begin(ticks, s, row)
    s.open, s.landed, s.lid, s.look = True, False, False, OTHER
    s.judged = s.final = s.run_first = s.scanned = s.first_row = now
    s.run_label = s.earlier_label = OTHER
    s.judged_t = s.run_t = s.slow_t = s.alarm_t = row.t
    s.judged_tick, s.watched, s.stirred = -1, s.first_tick, s.first_tick + 30


@inlined
def _judge(
    ring: Records, s: Record, ticks: Records, weights: Singles, scratch: Singles, trace: Singles, stop: int
) -> None:
    """Give a first label to each row that has enough data after it. FIXATION stands for all slow gaze."""
    while s.judged < stop:
        row = ring[s.judged & (len(ring) - 1)]
        tick = grid.tick_of(s, row.t)
        if tick + motion.AHEAD >= s.ticks:
            return
        if row.kind == MEASURED and tick != s.judged_tick:
            s.judged_tick, s.verdict, s.jumped = tick, motion.SLOW, False
            motion.note_stirring(ticks, s, tick)
            if not motion.is_calm(ticks, s, tick):
                _ask(ring, s, ticks, weights, scratch, trace, stop)
            row.starts = s.jumped and s.verdict == motion.SLOW and s.run_label == FIXATION
            runs.continue_run(ring, s, ticks, row, _LABELS[s.verdict])
            s.judged_t = row.t
        row.label = s.run_label
        s.judged += 1


@inlined
def _ask(
    ring: Records, s: Record, ticks: Records, weights: Singles, scratch: Singles, trace: Singles, stop: int
) -> None:
    """Set `verdict` and `jumped` for the row that is being judged, by the network for this tracker's rate."""
    row, interval = ring[s.judged & (len(ring) - 1)], ring[(stop - 1) & (len(ring) - 1)].interval
    tick, step, slow_tracker = s.judged_tick, row.t - s.judged_t, interval > runs.SLOW_TRACKER_S
    if slow_tracker:
        steps.describe(ring, s, stop, interval, scratch)
        _note(trace, 1, row, scratch, STEPS[0])
        network.run_steps(weights, scratch)
    else:
        motion.describe(ticks, s, tick, step, interval, scratch)
        _note(trace, 0, row, scratch, MOTION[0])
        network.run_motion(weights, scratch)
    s.verdict = motion.verdict(scratch, drift.blur_of(s, interval), slow_tracker)
    denied = s.verdict == motion.SLOW or (s.verdict == motion.SWING and s.run_label in (FIXATION, OTHER))
    least_in_gap = s.step_noise + 3 if slow_tracker and step > 1.6 * interval else math.inf
    leapt = denied and motion.is_plain_leap(ticks, tick, step, least_in_gap)
    if step > runs.SHORTEST_FAST_S:
        s.jumped = leapt or scratch[OUTPUTS + motion.JUMP] > 0
    elif leapt:
        s.verdict = motion.FAST


@inlined
def _note(trace: Singles, which: int, row: Record, features: Singles, count: int) -> None:
    for k in range(count if trace.shape[1] and row.index >= 0 else 0):
        trace[which, row.index, k] = features[k]


@streaming_kernel
def _last_of_spell(ring: Records, s: Record) -> Record:
    """The newest judged row of the spell of slow gaze that is being made final."""
    mask = len(ring) - 1
    s.scanned = max(s.scanned, s.final + 1)
    while (
        s.scanned < s.judged
        and ring[s.scanned & mask].label == FIXATION
        and not ring[s.scanned & mask].starts
    ):
        s.scanned += 1
    return ring[(s.scanned - 1) & mask]


@inlined
def _finalise(
    ring: Records, s: Record, ticks: Records, weights: Singles, scratch: Singles, trace: Singles, until: float
) -> None:
    while s.final < s.judged:
        row = ring[s.final & (len(ring) - 1)]
        if row.t >= until:
            return
        if not s.landed and row.label == FIXATION and _last_of_spell(ring, s).t - row.t < runs.STEADY_S:
            row.label = OTHER
        if row.label != FIXATION:
            s.look = OTHER
            if not s.landed:  # and so may whatever leads out of a loss
                row.label, row.kind = OTHER, PADDED
            elif row.label == PSO and row.interval > runs.SLOW_TRACKER_S:
                row.label = OTHER
        else:
            tick = grid.tick_of(s, row.t)
            if s.look == OTHER or row.starts:
                s.look, s.landed, s.scanned = OTHER, True, s.final + 1
                drift.begin_spell(ticks, s, tick)
            if s.look == OTHER or (tick >= s.described_tick + DECIDE_EVERY and row.kind == MEASURED):
                _decide(ring, s, ticks, weights, scratch, trace, row, tick)
            row.label = s.look
        s.final += 1


@streaming_kernel
def _decide(
    ring: Records,
    s: Record,
    ticks: Records,
    weights: Singles,
    scratch: Singles,
    trace: Singles,
    row: Record,
    tick: int,
) -> None:
    """Whether slow gaze is a fixation or a pursuit from this row on."""
    last, ended = _last_of_spell(ring, s), s.scanned < s.judged or not s.open
    blur = drift.blur_of(s, row.interval)
    drift.describe(ticks, s, tick, grid.tick_of(s, last.t), ended, blur, scratch)
    _note(trace, 2, row, scratch, DRIFT[0])
    network.run_drift(weights, scratch)
    odds = drift.odds(s, scratch[OUTPUTS], blur, row.interval)
    look = PURSUIT if odds > 0 else FIXATION
    may_change = abs(odds) > RESOLVE and row.t - s.look_t >= HOLD_S and last.t - row.t >= HOLD_S
    if look != s.look and (s.look == OTHER or may_change):
        s.look, s.look_t = look, row.t
