"""Online time slicing for methods that cluster positions: short windows on a fixed grid of event time.

The grid starts with each unbroken stretch of data, so that the zero of the clock affects nothing.
Each window commits only the rows of its middle part, and sees far enough to either side to tell whether
gaze returns to a cluster within the longest gap.
"""

import math

from streamgaze.detect import classifier
from streamgaze.detect.classifier import begin, extend
from streamgaze.detect.samples import FILLED, SLACK_S
from streamgaze.kernels import Ints, Record, Records, inlined, streaming_kernel

COMMIT_S = 0.2
MIN_MARGIN_S = 0.15
NOISE = -1

WINDOW_FLOATS = classifier.GROWTH_FLOATS + "slice_gap commit_end zero "
WINDOW_INTS = classifier.GROWTH_INTS + "tail head unbroken_from "


@streaming_kernel
def find_window(ring: Records, s: Record, settled: int) -> bool:
    """Set `tail` and `head` around the next rows to commit. False while their window is incomplete."""
    mask = len(ring) - 1
    while s.next < settled and ring[s.next & mask].kind > FILLED:
        s.growing = False
        s.next += 1
        s.tail = s.head = s.unbroken_from = s.next
    if s.next == settled:
        return False
    t = ring[s.next & mask].t
    if s.next == s.unbroken_from:
        s.zero = t - 3 * SLACK_S  # so that no stamp of whole milliseconds falls on an edge
    s.commit_end = max(s.zero + (math.floor((t - s.zero) / COMMIT_S) + 1) * COMMIT_S, t)
    margin = max(s.slice_gap, MIN_MARGIN_S + SLACK_S)
    while (
        s.head < settled
        and ring[s.head & mask].kind <= FILLED
        and ring[s.head & mask].t <= s.commit_end + margin
    ):
        s.head += 1
    while t - ring[s.tail & mask].t > margin:
        s.tail += 1
    return bool(s.head < settled)


@streaming_kernel
def slice_by_time(ring: Records, s: Record, clusters: Ints) -> None:
    """Turn the window's middle rows into fixations, given the cluster of each row from `tail` on."""
    mask = len(ring) - 1
    current = NOISE
    if s.growing:
        for member in range(s.last, max(s.first, s.tail) - 1, -1):
            current = clusters[member - s.tail]
            if current != NOISE:
                break
    while s.next < s.head and ring[s.next & mask].t <= s.commit_end:
        t, cluster = ring[s.next & mask].t, clusters[s.next - s.tail]
        s.growing = s.growing and (t - s.last_t <= s.slice_gap or s.last == s.next - 1)
        if cluster != NOISE:
            if s.growing and cluster == current:
                extend(ring, s, s.next)
            elif not (s.growing and current != NOISE and _returns(ring, s, clusters, current)):
                begin(s, s.next, t)
                extend(ring, s, s.next)
                current = cluster
        s.next += 1


@inlined
def _returns(ring: Records, s: Record, clusters: Ints, cluster: int) -> bool:
    for later in range(s.next + 1, s.head):
        if ring[later & (len(ring) - 1)].t - s.last_t > s.slice_gap:
            break
        if clusters[later - s.tail] == cluster:
            return True
    return False
