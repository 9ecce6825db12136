"""I-VT: runs of slow samples, merged when close in time and space, are fixations."""

import math

import numpy as np

from streamgaze.detect import classifier
from streamgaze.detect.classifier import Classifier, begin, extend, first_undecided
from streamgaze.detect.options import IvtOptions
from streamgaze.detect.samples import FILLED, SLACK_S
from streamgaze.kernels import Floats, Record, Records, inlined, kernel, layout, state, streaming_kernel

_STATE = layout(
    floats=classifier.GROWTH_FLOATS + "velocity reach median_reach merge_gap merge_distance "
    "sum_h sum_v run_h run_v run_t",
    ints=classifier.GROWTH_INTS + "behind ahead count run_first run_count smoothed smooth_behind",
    flags=classifier.GROWTH_FLAGS + "slow",
)


def create(options: IvtOptions) -> Classifier:
    return Classifier(
        _smooth_and_label if options.median_window_s else _label,
        state(
            _STATE,
            velocity=options.velocity_deg_s,
            reach=options.velocity_window_s / 2 + SLACK_S,
            median_reach=options.median_window_s and options.median_window_s / 2 + SLACK_S,
            merge_gap=options.merge_gap_s + SLACK_S,
            merge_distance=options.merge_distance_deg,
            min_duration=options.min_duration_s,
        ),
    )


@streaming_kernel
def _label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    s = states[0]
    mask = len(ring) - 1
    now, behind, ahead = s.next, s.behind, s.ahead
    while now < settled:
        row = ring[now & mask]
        if row.kind > FILLED:
            _end_run(ring, s)
            s.growing = False
            now += 1
            behind = ahead = now
            continue
        while ahead < settled and ring[ahead & mask].kind <= FILLED and ring[ahead & mask].t - row.t <= s.reach:
            ahead += 1
        if ahead == settled:
            break
        oldest = behind
        while row.t - ring[behind & mask].t > s.reach:
            behind += 1
        first, last = behind, ahead - 1
        if ring[last & mask].t - ring[first & mask].t < s.reach:
            # Too slow a tracker for the window: take the step that led here, or failing that the next.
            if first > oldest:
                first -= 1
            elif ring[ahead & mask].kind <= FILLED:
                last += 1
            behind = first
        a, b = ring[first & mask], ring[last & mask]
        if s.median_reach:
            across, down = work[last & mask, 0] - work[first & mask, 0], work[last & mask, 1] - work[first & mask, 1]
        else:
            across, down = b.h - a.h, b.v - a.v
        if across * across + down * down < (s.velocity * (b.t - a.t)) ** 2:
            _add_slow(ring, s, now)
        else:
            _end_run(ring, s)
            s.growing = s.growing and row.t - s.last_t <= s.merge_gap
        now += 1
    s.next, s.behind, s.ahead = now, behind, ahead
    final = first_undecided(s)
    return final, min(final, behind)


@inlined
def _add_slow(ring: Records, s: Record, now: int) -> None:
    row = ring[now & (len(ring) - 1)]
    if not s.slow:
        s.slow = True
        if s.growing and row.t - s.last_t <= s.merge_gap:
            s.run_first, s.run_t = now, row.t
            s.run_h = s.run_v = 0.0
        else:
            begin(s, now, row.t)
            s.sum_h, s.sum_v, s.count = 0.0, 0.0, 0
    if s.last == now - 1:
        s.sum_h += row.h
        s.sum_v += row.v
        s.count += 1
        extend(ring, s, now)
    else:
        s.run_h += row.h
        s.run_v += row.v
        s.run_count += 1
        if row.t - s.run_t >= s.min_duration - SLACK_S:
            _place_run(ring, s)


@inlined
def _end_run(ring: Records, s: Record) -> None:
    s.slow = False
    if s.run_count:
        _place_run(ring, s)


@streaming_kernel
def _place_run(ring: Records, s: Record) -> None:
    """Join a run to the fixation before it, or start a new one, judging by the run's start alone."""
    apart = math.hypot(s.run_h / s.run_count - s.sum_h / s.count, s.run_v / s.run_count - s.sum_v / s.count)
    if apart > s.merge_distance:
        begin(s, s.run_first, s.run_t)
        s.sum_h, s.sum_v, s.count = 0.0, 0.0, 0
    s.sum_h += s.run_h
    s.sum_v += s.run_v
    s.count += s.run_count
    extend(ring, s, s.run_first + s.run_count - 1)
    s.run_count = 0


def _smooth_and_label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    smoothed, oldest = _smooth(ring, work, states, settled)
    final, needed = _label(ring, work, states, smoothed)
    return final, min(needed, oldest)


@kernel
def _smooth(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    """Put the moving median of each axis in `work`."""
    s = states[0]
    mask = len(ring) - 1
    while s.smoothed < settled:
        row = ring[s.smoothed & mask]
        if row.kind > FILLED:
            s.smooth_behind = s.smoothed + 1
        else:
            stop = s.smoothed
            while stop < settled and ring[stop & mask].kind <= FILLED and ring[stop & mask].t - row.t <= s.median_reach:
                stop += 1
            if stop == settled:
                break
            while row.t - ring[s.smooth_behind & mask].t > s.median_reach:
                s.smooth_behind += 1
            near = range(s.smooth_behind, stop)
            work[s.smoothed & mask, 0] = np.median(np.array([ring[k & mask].h for k in near]))
            work[s.smoothed & mask, 1] = np.median(np.array([ring[k & mask].v for k in near]))
        s.smoothed += 1
    return s.smoothed, s.smooth_behind
