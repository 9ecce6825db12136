"""Complete linkage by distance, inside each single-linkage chain, which its clusters never leave.

It follows nearest neighbours until two clusters are each other's nearest, and joins those. Distances
are computed when needed and never stored. A cluster is named after its last row, and of equally near
clusters the first wins. Names only grow, so this gives what always joining the closest pair would.
"""

from math import inf

import numpy as np

from streamgaze.errors import SettingsError
from streamgaze.kernels import Floats, Ints, kernel
from streamgaze.saccades.segment_distance import ROUNDING, segment_at, segment_distance

# Time grows with the square of a chain's size, to many minutes for a dense one of this size.
LARGEST_CHAIN = 100_000


def split_chains(segments: Floats, chains: Ints, cutoff: float) -> Ints:
    """Label each segment with the last row of its complete-linkage cluster."""
    order = np.argsort(chains, kind="stable")
    segments, chains = segments[order], chains[order]
    starts = np.flatnonzero(np.diff(chains, prepend=-1))
    sizes = np.diff(starts, append=len(chains))
    # If all of a chain's starts, or all its ends, are within the cutoff of each other, it is one cluster.
    spread = np.maximum.reduceat(segments, starts) - np.minimum.reduceat(segments, starts)
    loose = np.hypot(spread[:, 0::2], spread[:, 1::2]).min(axis=1) > cutoff
    if (largest := sizes[loose].max(initial=0)) > LARGEST_CHAIN:
        raise SettingsError(
            f"Complete linkage by distance takes at most {LARGEST_CHAIN:,} connected saccades, and "
            f"{largest:,} are connected here: lower a cutoff, or use single linkage by distance."
        )
    names = np.repeat(starts + sizes - 1, sizes)
    extents = _extents(segments, segments[np.repeat(starts + sizes // 2, sizes)])
    for start, stop in zip(starts[loose], (starts + sizes)[loose], strict=True):
        names[start:stop] = start + _link(segments[start:stop], extents[start:stop], cutoff)
    labels = np.empty_like(order)
    labels[order] = order[names]
    return labels


def _extents(segments: Floats, guides: Floats) -> Floats:
    """Where each segment begins and ends across, then along, its guide: a typical one of its chain."""
    dx, dy = (guides[:, 2:] - guides[:, :2]).T[:, :, None]
    x, y = segments[:, 0::2], segments[:, 1::2]
    across, along = np.sort([x * dy - y * dx, x * dx + y * dy]) / np.hypot(dx, dy)
    slack = ROUNDING * np.abs(segments).sum(axis=1, keepdims=True) * [-1, 1, -1, 1]
    extents: Floats = np.ascontiguousarray(np.hstack([across, along]) + slack)
    return extents


@kernel
def _farthest(segments: Floats, next_member: Ints, a: int, b: int, give_up: float) -> float:
    """The distance between two clusters, or some distance of at least `give_up` if it is that great."""
    farthest = 0.0
    while a >= 0:
        member = b
        while member >= 0:
            farthest = max(farthest, segment_distance(segment_at(segments, a), segment_at(segments, member)))
            if farthest >= give_up:
                return farthest
            member = next_member[member]
        a = next_member[a]
    return farthest


@kernel
def _link(segments: Floats, extents: Floats, cutoff: float) -> Ints:
    """Name each segment's cluster, for a finite cutoff. `extents` is overwritten.

    A cluster's extent is the latest beginning and earliest end of its members, so the gap between two
    extents is a cheap lower bound on the clusters' distance.
    """
    count = len(segments)
    names, path = np.empty(count, np.int64), np.empty(count, np.int64)
    next_member, last_member = np.empty(count, np.int64), np.empty(count, np.int64)
    steps = np.empty(count, np.float64)  # the distance by which the path reached each of its clusters
    for row in range(count):
        names[row], next_member[row], last_member[row] = -1, -1, row

    first, depth = 0, -1
    while first < count:
        if extents[first, 0] == inf:
            first += 1
            continue
        if depth < 0:
            depth, path[0], steps[0] = 0, first, cutoff
        tip = path[depth]
        previous = path[depth - 1] if depth else count
        nearest, least = previous, steps[depth]
        across_from, across_to, along_from, along_to = segment_at(extents, tip)
        # In order of name, so that of many equally near clusters only the first is measured in full.
        for other in range(first, count):
            across = max(across_from - extents[other, 1], extents[other, 0] - across_to)
            along = max(along_from - extents[other, 3], extents[other, 2] - along_to)
            if max(across, along) > least or other in (tip, previous):
                continue
            give_up = np.nextafter(least, inf) if other < nearest else least
            distance = _farthest(segments, next_member, tip, other, give_up)
            if distance < give_up:
                nearest, least = other, distance

        if nearest != previous:
            depth += 1
            path[depth], steps[depth] = nearest, least
            continue
        if depth:
            leaving, kept = min(tip, previous), max(tip, previous)
            next_member[last_member[kept]] = leaving
            last_member[kept] = last_member[leaving]
            into, joining = extents[kept], extents[leaving]
            into[0], into[1] = max(into[0], joining[0]), min(into[1], joining[1])
            into[2], into[3] = max(into[2], joining[2]), min(into[3], joining[3])
            depth -= 2
        else:  # nothing is within the cutoff, and distances only grow: the cluster is final
            leaving = member = tip
            while member >= 0:
                names[member] = tip
                member = next_member[member]
            depth = -1
        extents[leaving, 0] = inf  # out of every cluster's reach
    return names
