"""Find runs of stray stamps in stored samples, such as the zeros that some trackers write during a loss.

The cleaner looks one sample ahead, so it would take such a run for two changes of the clock. Here the run is
restamped as just out of order, which the cleaner drops and counts.
"""

import math
from collections.abc import Iterator

import numpy as np

from streamgaze.detect.clean import BACKWARD_JUMP_S
from streamgaze.inputs import OUT_OF_ORDER_S
from streamgaze.kernels import Floats

Block = tuple[Floats, Floats, Floats]

LONGEST_S = 2.0  # the clock must be back within this of where it left
MAX_RUN = 4096


def without_strays(blocks: Iterator[Block]) -> Iterator[Block]:
    """The same samples in the same order. The result does not depend on how they are divided."""
    before, block = math.nan, next(blocks, None)
    while block is not None:
        following = next(blocks, None)
        t, settled = _restamped(block[0], before)
        if following is None:
            settled = len(t)
        elif settled < len(t):
            t2, x2, y2 = (np.append(old[settled:], new) for old, new in zip(block, following, strict=True))
            following = t2, x2, y2
        if settled:
            before = t.item(settled - 1)
            yield t[:settled], block[1][:settled], block[2][:settled]
        block = following


def _restamped(t: Floats, before: float) -> tuple[Floats, int]:
    """The stamps, and how many of them no later sample can change."""
    steps = np.diff(t, prepend=before)
    jumps = np.flatnonzero(np.abs(steps) > BACKWARD_JUMP_S)
    if not len(jumps):
        return t, len(t)
    starts, stops = jumps[:-1], jumps[1:]
    left = np.append(before, t)[starts]
    away = t[stops] - left
    returns = (steps[starts] * steps[stops] < 0) & (away > 0) & (away <= LONGEST_S)
    returns &= stops - starts <= MAX_RUN
    t, mended = t.copy(), -1
    for start, stop, stamp in zip(starts[returns], stops[returns], left[returns], strict=True):
        if start != mended:  # or this is the good stretch after a run
            t[start:stop], mended = stamp - OUT_OF_ORDER_S, stop
    undecided = jumps[-1] != mended and len(t) - jumps[-1] <= MAX_RUN
    return t, int(jumps[-1]) if undecided else len(t)
