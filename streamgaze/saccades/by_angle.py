"""The first stage of clustering: sorted angles on a circle, where clusters are arcs between breaks."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from streamgaze.kernels import Floats, Ints, kernel

Flags = NDArray[np.bool_]


def without_direction(segments: Floats) -> Floats:
    """Turn segments to point into one half-plane, so that a saccade and its reverse are the same row."""
    x0, y0, x1, y1 = segments.T
    backward = (y1 > y0) | ((y1 == y0) & (x1 < x0))
    return np.where(backward[:, None], segments[:, [2, 3, 0, 1]], segments)


def angles_deg(segments: Floats) -> Floats:
    """Directions in (-180, 180] with upward positive, of segments that have a length."""
    x0, y0, x1, y1 = segments.T
    right, up = x1 - x0, y0 - y1 + 0.0  # adding zero clears -0.0, which would give -180
    # Scaled alike, parallel segments get the very same angle however arctan2 rounds.
    scale = np.maximum(np.abs(right), np.abs(up))
    angles: Floats = np.degrees(np.arctan2(up / scale, right / scale))
    return angles


def link_single(angles: Floats, period: float, cutoff: float) -> Ints:
    """Label sorted angles by single linkage: a cluster ends at every gap wider than the cutoff."""
    gaps = np.append(np.diff(angles), period - (angles[-1] - angles[0]))
    return _label_arcs(gaps > cutoff)


def link_complete(angles: Floats, period: float, cutoff: float) -> Ints:
    """Label sorted angles by complete linkage."""
    # Below a third of the period only neighbouring arcs join. A quarter keeps clear of that edge, and
    # leaves fewer than eight arcs to be joined the plain way.
    neighbours_only = period / 4
    labels = _label_arcs(_join_neighbouring_arcs(angles, period, min(cutoff, neighbours_only)))
    if cutoff > neighbours_only:
        _join_any_arcs(angles, labels, period, cutoff)
    return labels


def _label_arcs(break_after: Flags) -> Ints:
    """Number the runs between breaks. With no break after the last angle, its run continues the first."""
    labels: Ints = np.cumsum(break_after) - break_after
    labels[labels == np.count_nonzero(break_after)] = 0
    return labels


@kernel
def _span(angles: Floats, period: float, left_break: int, right_break: int) -> float:
    """The width of the arc that runs forward from one break to another."""
    first = left_break + 1 if left_break + 1 < len(angles) else 0
    width: float = angles[right_break] - angles[first]
    return width if right_break >= first else period + width


@kernel
def _join_neighbouring_arcs(angles: Floats, period: float, cutoff: float) -> Flags:
    """Start with a break after every angle; remove those between mutually nearest arcs while they fit."""
    count = len(angles)
    break_after = np.empty(count, np.bool_)
    before, after = np.empty(count, np.int64), np.empty(count, np.int64)
    joined_width = np.empty(count, np.float64)  # of the arc that removing this break would make
    for here in range(count):
        break_after[here] = True
        before[here] = here - 1 if here else count - 1
        after[here] = here + 1 if here + 1 < count else 0
        joined_width[here] = _span(angles, period, before[here], after[here])

    here = passed = 0
    while count > 1 and passed < count:
        left, right, width = before[here], after[here], joined_width[here]
        beats_left = width < joined_width[left] or (width == joined_width[left] and here < left)
        beats_right = width < joined_width[right] or (width == joined_width[right] and here < right)
        if width <= cutoff and beats_left and beats_right:
            break_after[here] = False
            after[left], before[right] = right, left
            joined_width[left] = _span(angles, period, before[left], right)
            joined_width[right] = _span(angles, period, left, after[right])
            # The left neighbour widened, so the break before it may now be the narrowest around.
            here, passed, count = before[left], 0, count - 1
        else:
            here, passed = right, passed + 1
    return break_after


def _join_any_arcs(angles: Floats, labels: Ints, period: float, cutoff: float) -> None:
    """Carry on with textbook complete linkage, in place. Meant for a handful of clusters."""
    members = {label: angles[labels == label] for label in range(labels.max() + 1)}
    while len(members) > 1:
        height, a, b = min(
            (_farthest(members[a], members[b], period), a, b) for a, b in combinations(members, 2)
        )
        if height > cutoff:
            return
        labels[labels == b] = a
        members[a] = angles[labels == a]
        del members[b]


def _farthest(some: Floats, others: Floats, period: float) -> float:
    """The greatest angle between two sorted sets: each angle's farthest lies beside its opposite."""
    opposites = (some + period / 2 - others[0]) % period + others[0]
    beside = np.searchsorted(others, opposites) - np.array([[0], [1]])
    apart = np.abs(some - others[beside % len(others)])
    return float(np.minimum(apart, period - apart).max())
