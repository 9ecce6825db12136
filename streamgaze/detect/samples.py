"""The ring of recent samples that one viewer's stages share.

Rows are addressed by their count since the start, as `ring[row & mask]`. Each stage keeps a cursor and
moves it only over rows whose result no later sample can change, so chunking cannot affect any result.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# What a row is. Only the first two are usable as gaze.
MEASURED = 0
FILLED = 1  # interpolated across a short gap
PADDED = 2  # measured, but next to a loss, where the lid distorts gaze
LOST = 3
END = 4  # closes a stretch of data: nothing is carried across it

# The public labels.
OTHER = 0
FIXATION = 1
SACCADE = 2
PSO = 3
PURSUIT = 4
BLINK = 5

# Durations are compared with this slack, so that rounding in the stamps decides nothing.
SLACK_S = 1e-6
MAX_MISSING_S = 0.02  # with more than this missing, a move between fixations may be the lid's

SAMPLE = np.dtype(
    [
        ("t", "f8"),
        ("x", "f8"),
        ("y", "f8"),
        ("h", "f8"),  # x in degrees
        ("v", "f8"),  # y in degrees
        ("interval", "f8"),  # the tracker's usual step, as known at this row
        ("index", "i8"),  # position in the input, or -1 for a row that stands for absent samples
        ("kind", "i1"),
        ("label", "i1"),
        ("starts", "?"),  # begins an event, even if the row before has the same label
        ("alarm", "i4"),  # the id under which a saccade was announced at this row, or 0
    ],
    align=True,
)


def enlarged(ring: NDArray[Any], size: int, first: int, stop: int) -> NDArray[Any]:
    """A ring of `size` rows that holds the rows from `first` to `stop` of a smaller one."""
    larger = np.empty((size, *ring.shape[1:]), ring.dtype)
    if stop > first:
        rows = np.arange(first, stop)
        larger[rows % size] = ring[rows % len(ring)]
    return larger
