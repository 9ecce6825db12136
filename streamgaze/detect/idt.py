"""I-DT: a fixation is a long enough window whose x range plus y range stays within a limit."""

import math

from streamgaze.detect import classifier
from streamgaze.detect.classifier import Classifier, begin, extend, first_undecided
from streamgaze.detect.options import IdtOptions
from streamgaze.detect.samples import FILLED, FIXATION
from streamgaze.kernels import Floats, Record, Records, inlined, layout, state, streaming_kernel

# The window's box is kept in two parts, so that it can lose its oldest row in constant amortised time.
# For each row before `pivot`, `work` holds the box from that row up to the pivot; the state holds the rest.
_STATE = layout(
    floats=classifier.GROWTH_FLOATS + "dispersion left right top bottom",
    ints=classifier.GROWTH_INTS + "pivot",
    flags=classifier.GROWTH_FLAGS,
)


def create(options: IdtOptions) -> Classifier:
    return Classifier(
        _label, state(_STATE, dispersion=options.dispersion_deg, min_duration=options.min_duration_s)
    )


@streaming_kernel
def _label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    s = states[0]
    mask = len(ring) - 1
    now = s.next - 1
    while (now := _stay(ring, s, now + 1, settled) if s.growing and s.confirmed else now + 1) < settled:
        row = ring[now & mask]
        if row.kind > FILLED:
            s.growing = False
            continue
        _include(s, row)
        if not s.growing or (s.confirmed and _spread(s) > s.dispersion):
            begin(s, now, row.t)
            s.pivot = now
            _empty(s)
            _include(s, row)
        elif not s.confirmed:
            _slide(ring, work, s, now)
        extend(ring, s, now)
        if s.confirmed and s.pivot > s.first:
            # A fixation's start never moves again, so one box will do from here on.
            s.left, s.right, s.top, s.bottom = _box(work, s, s.first & mask)
            s.pivot = s.first
    s.next = settled
    final = first_undecided(s)
    return final, final


@inlined
def _stay(ring: Records, s: Record, now: int, settled: int) -> int:
    """Extend a confirmed fixation as far as it goes. Most samples pass here, so the box is kept in registers."""
    mask = len(ring) - 1
    left, right, top, bottom, limit = s.left, s.right, s.top, s.bottom, s.dispersion
    while now < settled:
        row = ring[now & mask]
        wider = min(left, row.h), max(right, row.h), min(top, row.v), max(bottom, row.v)
        if row.kind > FILLED or (wider[1] - wider[0]) + (wider[3] - wider[2]) > limit:
            break
        left, right, top, bottom = wider
        row.label = FIXATION
        now += 1
    s.left, s.right, s.top, s.bottom, s.last = left, right, top, bottom, now - 1
    return now


@inlined
def _slide(ring: Records, work: Floats, s: Record, now: int) -> None:
    """Drop rows from the window's start until it is within the limit."""
    mask = len(ring) - 1
    while True:
        if s.first == s.pivot:
            if _spread(s) <= s.dispersion:
                break
            _empty(s)
            for member in range(now, s.first - 1, -1):
                _include(s, ring[member & mask])
                slot = member & mask
                work[slot, 0], work[slot, 1], work[slot, 2], work[slot, 3] = s.left, s.right, s.top, s.bottom
            _empty(s)
            s.pivot = now + 1
        left, right, top, bottom = _box(work, s, s.first & mask)
        if (right - left) + (bottom - top) <= s.dispersion:
            break
        s.first += 1
    s.first_t = ring[s.first & mask].t


@inlined
def _box(work: Floats, s: Record, slot: int) -> tuple[float, float, float, float]:
    return (
        min(work[slot, 0], s.left),
        max(work[slot, 1], s.right),
        min(work[slot, 2], s.top),
        max(work[slot, 3], s.bottom),
    )


@inlined
def _include(s: Record, row: Record) -> None:
    s.left, s.right = min(s.left, row.h), max(s.right, row.h)
    s.top, s.bottom = min(s.top, row.v), max(s.bottom, row.v)


@inlined
def _empty(s: Record) -> None:
    s.left, s.right, s.top, s.bottom = math.inf, -math.inf, math.inf, -math.inf


@inlined
def _spread(s: Record) -> float:
    return float((s.right - s.left) + (s.bottom - s.top))
