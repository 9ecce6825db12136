"""What a detection method supplies, and the growing fixation that the methods share."""

from collections.abc import Callable
from typing import NamedTuple

from streamgaze.detect.samples import FIXATION, SLACK_S
from streamgaze.kernels import Floats, Record, Records, inlined

WORK_COLUMNS = 4

# Every method's state has these fields, for the functions below.
GROWTH_FLOATS = "min_duration first_t last_t "
GROWTH_INTS = "next first last "
GROWTH_FLAGS = "growing confirmed "


class Classifier(NamedTuple):
    """A kernel and its state.

    `label(ring, work, state, settled)` labels rows of the ring, looking at none from `settled` on. `work`
    has a few spare numbers for each row. It returns how many rows have their final label, and the
    oldest row that it will need again.

    Most methods label only fixations, and what lies between two is a saccade. An `explicit` one gives every label.
    """

    label: Callable[[Records, Floats, Records, int], tuple[int, int]]
    state: Records
    explicit: bool = False


@inlined
def begin(s: Record, row: int, t: float) -> None:
    """Start a possible fixation, which ends any that was growing."""
    s.growing, s.confirmed = True, False
    s.first, s.first_t = row, t
    s.last, s.last_t = row - 1, t


@inlined
def extend(ring: Records, s: Record, row: int) -> None:
    """Grow the fixation up to `row`. Once it is long enough its rows are labelled, and need not wait."""
    mask = len(ring) - 1
    unlabelled = s.last + 1
    s.last, s.last_t = row, ring[row & mask].t
    if not s.confirmed:
        if s.last_t - s.first_t < s.min_duration - SLACK_S:
            return
        s.confirmed, unlabelled = True, s.first
        ring[s.first & mask].starts = True
    for member in range(unlabelled, row + 1):
        ring[member & mask].label = FIXATION


@inlined
def first_undecided(s: Record) -> int:
    if not s.growing:
        return int(s.next)
    return int(s.last + 1 if s.confirmed else s.first)
