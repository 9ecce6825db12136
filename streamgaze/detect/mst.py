"""Minimum spanning tree (Urruty's Algorithm 3): cut the edges that are long for their neighbourhood."""

import math

import numpy as np

from streamgaze.detect import classifier
from streamgaze.detect.classifier import Classifier, first_undecided
from streamgaze.detect.options import MstOptions
from streamgaze.detect.samples import SLACK_S
from streamgaze.detect.windows import NOISE, WINDOW_FLOATS, WINDOW_INTS, find_window, slice_by_time
from streamgaze.kernels import Floats, Ints, Record, Records, inlined, kernel, layout, state, streaming_kernel

# Points lie on a fine grid, so that equal edges are exactly equal and rounding picks no tree.
UNITS_PER_DEG = 1e5
MIN_DWELL_S = 0.04

_STATE = layout(
    floats=WINDOW_FLOATS + "point_s ratio deviations min_edge",
    ints=WINDOW_INTS + "depth",
    flags=classifier.GROWTH_FLAGS,
)
# `length` is that of the edge to the parent. A point's children are `child` and its chain of `sibling`s.
_POINT = layout(floats="h v length", ints="rows parent child sibling cluster cluster_rows")
_NONE = -1


def create(options: MstOptions) -> Classifier:
    return Classifier(
        _label,
        state(
            _STATE,
            point_s=options.point_s,
            ratio=options.edge_ratio,
            deviations=options.edge_sd,
            min_edge=options.min_edge_deg * UNITS_PER_DEG + 0.5,
            depth=options.depth,
            slice_gap=options.slice_gap_s + SLACK_S,
            min_duration=options.min_duration_s,
        ),
    )


@kernel
def _label(ring: Records, work: Floats, states: Records, settled: int) -> tuple[int, int]:
    s = states[0]
    while find_window(ring, s, settled):
        clusters, points = np.empty(s.head - s.tail, np.int64), np.empty(s.head - s.tail, _POINT)
        points = points[: _average(ring, s, points, clusters)]
        _cut(points, _span(points), s, np.empty((len(points), 3), np.int64))
        interval = ring[s.next & (len(ring) - 1)].interval
        for k in range(len(clusters)):
            cluster = points[clusters[k]].cluster
            rows = points[cluster].cluster_rows
            clusters[k] = cluster if rows > 1 and rows * interval >= MIN_DWELL_S - SLACK_S else NOISE
        slice_by_time(ring, s, clusters)
    final = first_undecided(s)
    return final, min(final, s.tail)


@streaming_kernel
def _average(ring: Records, s: Record, points: Records, point_of_row: Ints) -> int:
    """Make one point of the window's rows in each `point_s` of event time. Returns the number of points."""
    count, current = 0, math.nan
    for k in range(s.head - s.tail):
        row = ring[(s.tail + k) & (len(ring) - 1)]
        slot = np.floor((row.t - s.zero) / s.point_s)
        if slot != current:
            points[count].h, points[count].v, points[count].rows = 0.0, 0.0, 0
            count, current = count + 1, slot
        point = points[count - 1]
        point.h += row.h
        point.v += row.v
        point.rows += 1
        point_of_row[k] = count - 1
    for point in points[:count]:
        point.h = np.rint(point.h / point.rows * UNITS_PER_DEG)
        point.v = np.rint(point.v / point.rows * UNITS_PER_DEG)
        point.parent = point.child = point.sibling = _NONE
        point.length, point.cluster_rows = math.inf, 0
    return count


@kernel
def _span(points: Records) -> Ints:
    """Prim's algorithm from the first point. Returns the order of joining, in which parents come first."""
    order = np.arange(len(points))
    for joined in range(1, len(points)):
        latest, nearest = order[joined - 1], joined
        for place in range(joined, len(points)):
            k, best = order[place], order[nearest]
            point = points[k]
            square = (point.h - points[latest].h) ** 2 + (point.v - points[latest].v) ** 2
            if _shorter(square, k, latest, point.length, k, point.parent):
                point.length, point.parent = square, latest
            if _shorter(point.length, k, point.parent, points[best].length, best, points[best].parent):
                nearest = place
        order[joined], order[nearest] = order[nearest], order[joined]
        point = points[order[joined]]
        point.length = math.sqrt(point.length)  # it was squared while the point waited
        point.sibling, points[point.parent].child = points[point.parent].child, order[joined]
    return order


@inlined
def _shorter(length: float, a: int, b: int, other: float, c: int, d: int) -> bool:
    """Of two equal edges the one between earlier points is shorter, which makes the tree unique."""
    if length != other:
        return length < other
    return (min(a, b), max(a, b)) < (min(c, d), max(c, d))


@streaming_kernel
def _cut(points: Records, order: Ints, s: Record, stack: Ints) -> None:
    """Name each point's cluster by the point of it that joined first, and count the cluster's rows there."""
    for k in order:
        point = points[k]
        parted = point.parent == _NONE or (
            point.length > s.min_edge
            and (
                _stands_out(points, k, point.parent, point.length, s, stack)
                or _stands_out(points, point.parent, k, point.length, s, stack)
            )
        )
        point.cluster = k if parted else points[point.parent].cluster
        points[point.cluster].cluster_rows += point.rows


@streaming_kernel
def _stands_out(points: Records, end: int, other_end: int, length: float, s: Record, stack: Ints) -> bool:
    """Whether an edge is long beside those within `depth` edges beyond one of its ends."""
    count, total, squares = 0, 0.0, 0.0
    waiting = _push(stack, 0, end, other_end, 0)
    while waiting:
        waiting -= 1
        here, before, depth = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        if depth:
            edge = points[here if points[here].parent == before else before].length
            count, total, squares = count + 1, total + edge, squares + edge * edge
        if depth == s.depth:
            continue
        if points[here].parent != before and points[here].parent != _NONE:
            waiting = _push(stack, waiting, points[here].parent, here, depth + 1)
        child = points[here].child
        while child != _NONE:
            if child != before:
                waiting = _push(stack, waiting, child, here, depth + 1)
            child = points[child].sibling
    if count == 0:
        return False
    mean = total / count
    deviation = math.sqrt(max(squares / count - mean * mean, 0.0))
    return bool(length > s.ratio * mean and length > mean + s.deviations * deviation)


@inlined
def _push(stack: Ints, waiting: int, here: int, before: int, depth: int) -> int:
    stack[waiting, 0], stack[waiting, 1], stack[waiting, 2] = here, before, depth
    return waiting + 1
