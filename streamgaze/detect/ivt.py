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
    "sum_h sum_v run_h run_v run_t base_t earlier_t earlier_h earlier_v later_t later_h later_v",
    ints=classifier.GROWTH_INTS
    + "unbroken_from behind ahead count run_first run_count smoothed smooth_behind",
    flags=classifier.GROWTH_FLAGS + "slow",
)
_Triple = tuple[float, float, float]  # time, and the two angles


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
    """Velocity runs from the mean of the window's earlier half to the mean of its later half."""
    s = states[0]
    mask = len(ring) - 1
    now, behind, ahead = s.next, s.behind, s.ahead
    earlier, later = (s.earlier_t, s.earlier_h, s.earlier_v), (s.later_t, s.later_h, s.later_v)
    while now < settled:
        row = ring[now & mask]
        if row.kind > FILLED:
            _end_run(ring, s)
            s.growing = False
            now += 1
            s.unbroken_from = behind = ahead = now
            continue
        if ahead == s.unbroken_from:
            s.base_t = row.t  # small sums keep their precision
            earlier = later = (0.0, 0.0, 0.0)
        while (
            ahead < settled and ring[ahead & mask].kind <= FILLED and ring[ahead & mask].t - row.t <= s.reach
        ):
            later = _plus(later, _sample(ring, work, s, ahead), 1.0)
            ahead += 1
        if ahead == settled:
            break
        while row.t - ring[behind & mask].t > s.reach:
            earlier = _plus(earlier, _sample(ring, work, s, behind), -1.0)
            behind += 1
        here = _sample(ring, work, s, now)
        later = _plus(later, here, -1.0)
        if ring[(ahead - 1) & mask].t - ring[behind & mask].t >= s.reach:
            start = _mean(earlier, now - behind, here)
            end = _mean(later, ahead - now - 1, here)
        # Too slow a tracker for the window: take the step that led here or, failing that, the next.
        elif behind > s.unbroken_from:
            start, end = _sample(ring, work, s, behind - 1), here
        else:
            start, end = here, _sample(ring, work, s, ahead if ring[ahead & mask].kind <= FILLED else now)
        elapsed, across, down = _plus(end, start, -1.0)
        if across * across + down * down < (s.velocity * elapsed) ** 2:
            _add_slow(ring, s, now)
        else:
            _end_run(ring, s)
            s.growing = s.growing and row.t - s.last_t <= s.merge_gap
        earlier = _plus(earlier, here, 1.0)
        now += 1
    s.next, s.behind, s.ahead = now, behind, ahead
    s.earlier_t, s.earlier_h, s.earlier_v = earlier
    s.later_t, s.later_h, s.later_v = later
    final = first_undecided(s)
    return final, max(min(final, behind - 1), 0)


@inlined
def _sample(ring: Records, work: Floats, s: Record, now: int) -> _Triple:
    slot = now & (len(ring) - 1)
    if s.median_reach:
        return ring[slot].t - s.base_t, work[slot, 0], work[slot, 1]
    return ring[slot].t - s.base_t, ring[slot].h, ring[slot].v


@inlined
def _plus(a: _Triple, b: _Triple, sign: float) -> _Triple:
    return a[0] + sign * b[0], a[1] + sign * b[1], a[2] + sign * b[2]


@inlined
def _mean(total: _Triple, count: int, otherwise: _Triple) -> _Triple:
    return _plus((0.0, 0.0, 0.0), total, 1 / count) if count else otherwise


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
            while (
                stop < settled
                and ring[stop & mask].kind <= FILLED
                and ring[stop & mask].t - row.t <= s.median_reach
            ):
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
