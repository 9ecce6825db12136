"""Single linkage by distance. Its clusters are chains: segments connected by steps within the cutoff.

Two segments are within the cutoff when an end of one is that near the other. So the ends go into a k-d
tree, and each segment collects those near it. It skips boxes that are too far, which keeps sparse data
fast, and boxes wholly in its own chain already, which keeps dense data fast.
"""

from math import inf, sqrt

import numpy as np

from streamgaze.kernels import Floats, Ints, Records, kernel, layout
from streamgaze.saccades.segment_distance import ROUNDING, point_distance, segment_at

_LEAF_SIZE = 24
_END = layout(floats="x y", ints="segment")
# Boxes are stored depth first: a box's first child follows it, and `skip` leads past all below it.
_BOX = layout(floats="x y half_width half_height", ints="start stop skip", flags="one_chain")


def find_chains(segments: Floats, group_ends: Ints, cutoff: float) -> Ints:
    """Label each segment with the first row of its chain. No chain leaves its group of adjacent rows."""
    most_ends = 2 * int(np.diff(group_ends, prepend=0).max())
    parent = np.arange(len(segments), dtype=np.int64)
    ends, boxes = np.empty(most_ends, _END), np.empty(2 * most_ends, _BOX)
    _link_groups(segments, group_ends, cutoff, parent, ends, boxes, np.empty(most_ends + 1, np.int64))
    return parent


@kernel
def _link_groups(
    segments: Floats,
    group_ends: Ints,
    cutoff: float,
    parent: Ints,
    ends: Records,
    boxes: Records,
    scratch: Ints,
) -> None:
    for group, stop in enumerate(group_ends):
        start = group_ends[group - 1] if group else 0
        if stop - start > 1:
            for place in range(2 * (stop - start)):
                row, column = start + place // 2, 2 * (place % 2)
                end = ends[place]
                end.x, end.y, end.segment = segments[row, column], segments[row, column + 1], row
            _build_tree(ends, 2 * (stop - start), boxes, scratch)
            _link_group(segments, start, stop, cutoff, parent, ends, boxes)
    for row in range(len(parent)):
        parent[row] = parent[parent[row]]  # a parent is an earlier row, so it already names the root


@kernel
def _build_tree(ends: Records, count: int, boxes: Records, pending_stops: Ints) -> None:
    """Halve boxes across their longer side. Each shrinks to fit, so a far outlier costs one level."""
    start = made = depth = 0
    pending_stops[0] = count
    while depth >= 0:
        stop = pending_stops[depth]
        left, right, top, bottom = inf, -inf, inf, -inf
        for place in range(start, stop):
            left, right = min(left, ends[place].x), max(right, ends[place].x)
            top, bottom = min(top, ends[place].y), max(bottom, ends[place].y)
        box = boxes[made]
        made += 1
        box.x, box.y = (left + right) / 2, (top + bottom) / 2
        slack = ROUNDING * (abs(box.x) + abs(box.y) + (right - left) + (bottom - top))
        box.half_width, box.half_height = (right - left) / 2 + slack, (bottom - top) / 2 + slack
        box.start, box.stop, box.skip, box.one_chain = start, stop, made, False

        middle = start
        if stop - start > _LEAF_SIZE:
            wide = right - left > bottom - top
            for place in range(start, stop):
                # Always swapping avoids a branch that no processor can predict.
                end, other = ends[place], ends[middle]
                x, y, segment = end.x, end.y, end.segment
                end.x, end.y, end.segment = other.x, other.y, other.segment
                other.x, other.y, other.segment = x, y, segment
                middle += x < box.x if wide else y < box.y
        if start < middle < stop:
            depth += 1
            pending_stops[depth] = middle
        else:
            start, depth = stop, depth - 1

    for index in range(made - 2, -1, -1):
        if boxes[index + 1].start == boxes[index].start:
            second_child = boxes[index + 1].skip
            boxes[index].skip = boxes[second_child].skip


@kernel
def _root(parent: Ints, row: int) -> int:
    while parent[row] != row:
        parent[row] = parent[parent[row]]
        row = parent[row]
    return row


@kernel
def _link_group(
    segments: Floats, start: int, stop: int, cutoff: float, parent: Ints, ends: Records, boxes: Records
) -> None:
    """Join each segment's chain with the chain of every end near it."""
    for row in range(start, stop):
        x0, y0, x1, y1 = segment = segment_at(segments, row)
        length = sqrt((x1 - x0) * (x1 - x0) + (y1 - y0) * (y1 - y0))
        ux, uy = (x1 - x0) / length, (y1 - y0) / length
        mid_x, mid_y = (x0 + x1) / 2, (y0 + y1) / 2
        reach = cutoff + ROUNDING * (cutoff + abs(x0) + abs(y0) + length)
        chain = _root(parent, row)
        index = 0
        while index < boxes[0].skip:
            box, below = boxes[index], index + 1
            index = box.skip
            x, y = box.x - mid_x, box.y - mid_y
            along = abs(x * ux + y * uy) - abs(ux) * box.half_width - abs(uy) * box.half_height
            across = abs(x * uy - y * ux) - abs(uy) * box.half_width - abs(ux) * box.half_height
            along, across = max(along - length / 2, 0.0), max(across, 0.0)
            if along * along + across * across > reach * reach:
                continue
            if box.one_chain and _root(parent, ends[box.start].segment) == chain:
                continue
            if below < box.skip:
                first, second = boxes[below], boxes[boxes[below].skip]
                if first.one_chain and second.one_chain and not box.one_chain:
                    first_chain = _root(parent, ends[first.start].segment)
                    box.one_chain = first_chain == _root(parent, ends[second.start].segment)
                index = below
                continue

            in_chain = 0
            for place in range(box.start, box.stop):
                end = ends[place]
                x, y = end.x - mid_x, end.y - mid_y
                known = parent[end.segment] == chain
                in_chain += known
                if known | (max(abs(x * uy - y * ux), abs(x * ux + y * uy) - length / 2) > reach):
                    continue
                other = _root(parent, end.segment)
                if other != chain and point_distance(end.x, end.y, segment) <= cutoff:
                    parent[max(chain, other)] = min(chain, other)
                    chain = min(chain, other)
            box.one_chain |= in_chain == box.stop - box.start
