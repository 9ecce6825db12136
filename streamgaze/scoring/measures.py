"""Agreement on one class, by sample (Cohen's kappa) and by event (F1). docs/compare.md defines both."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from streamgaze.detect.samples import BLINK, FIXATION, PSO, PURSUIT, SACCADE
from streamgaze.kernels import Floats
from streamgaze.recording import typical_step

CLASSES = {FIXATION: "fixation", SACCADE: "saccade", PSO: "PSO", PURSUIT: "pursuit", BLINK: "blink"}
UNLABELLED = -1  # a sample that a coder left out
BREAK_S = 0.5  # no event spans a longer step of the clock, or a step back as long

Labels = NDArray[np.int8]
Mask = NDArray[np.bool_]
Rows = NDArray[np.intp]


class Coded(NamedTuple):
    """One recording's stamps, and each coder's label for each of them."""

    t: Floats
    coders: Mapping[str, Labels]


class Score(NamedTuple):
    """Each figure is a mean over the coders, or over their pairs. It is NaN where it is undefined."""

    kappa: float
    event_f1: float
    events: float
    median_s: float
    coder_events: float
    coder_median_s: float


def classes_used(recordings: Iterable[Coded]) -> list[int]:
    used = {int(n) for recording in recordings for own in recording.coders.values() for n in np.unique(own)}
    return [label for label in CLASSES if label in used]


def score(recordings: Sequence[Coded], found: Sequence[Labels], label: int) -> Score:
    """A detector's labels for each recording, against the coders'."""
    tallies: defaultdict[str, _Tally] = defaultdict(_Tally)
    for recording, labels in zip(recordings, found, strict=True):
        clock = Clock.of(recording.t)
        for name, coder in recording.coders.items():
            tallies[name].add(clock, labels, coder, label)
    return _mean(tally.score() for tally in tallies.values())


def score_coders(recordings: Sequence[Coded], label: int) -> Score:
    """The coders against each other, on the recordings that each pair shares."""
    tallies: defaultdict[tuple[str, str], _Tally] = defaultdict(_Tally)
    for t, coders in recordings:
        clock = Clock.of(t)
        for one, other in combinations(sorted(coders), 2):
            tallies[one, other].add(clock, coders[one], coders[other], label)
    both = _mean(tally.score() for tally in tallies.values())
    events, median_s = (both.events + both.coder_events) / 2, (both.median_s + both.coder_median_s) / 2
    return Score(both.kappa, both.event_f1, events, median_s, events, median_s)


class Clock(NamedTuple):
    t: Floats
    step_s: float
    joined: Mask  # whether each sample leads on to the next

    @classmethod
    def of(cls, t: Floats) -> "Clock":
        return cls(t, typical_step(t), np.abs(np.diff(t)) <= BREAK_S)

    def runs(self, members: Mask) -> tuple[Rows, Rows]:
        """The first and the last sample of each unbroken run."""
        goes_on = members[:-1] & members[1:] & self.joined
        first = np.flatnonzero(members & ~np.append(False, goes_on))
        return first, np.flatnonzero(members & ~np.append(goes_on, False))


class _Tally:
    """Two labellings of one class, pooled over recordings."""

    def __init__(self) -> None:
        self._samples = np.zeros(4)  # all, ours, theirs, shared
        self._matches = 0
        self._durations: tuple[list[Floats], list[Floats]] = ([], [])

    def add(self, clock: Clock, ours: Labels, theirs: Labels, label: int) -> None:
        judged = (ours != UNLABELLED) & (theirs != UNLABELLED)
        sides = (judged & (ours == label), judged & (theirs == label))
        shared = sides[0] & sides[1]
        self._samples += [np.count_nonzero(mask) for mask in (judged, *sides, shared)]
        start, end = clock.runs(shared)
        overlap = end - start + 1
        union = -overlap
        for members, durations in zip(sides, self._durations, strict=True):
            first, last = clock.runs(members)
            durations.append(clock.t[last] - clock.t[first] + clock.step_s)
            union += (last - first + 1)[np.searchsorted(last, start)]
        # Runs have gaps between them, so no two can each cover half of a third: matches are one to one.
        self._matches += int(np.count_nonzero(2 * overlap >= union))

    def score(self) -> Score:
        count, ours, theirs, shared = self._samples
        chance_errors = ours * (count - theirs) + theirs * (count - ours)
        kappa = 1 - count * (ours + theirs - 2 * shared) / chance_errors if chance_errors else math.nan
        own, coded = (np.concatenate(durations) for durations in self._durations)
        f1 = 2 * self._matches / (len(own) + len(coded)) if len(own) + len(coded) else math.nan
        return Score(kappa, f1, len(own), _median(own), len(coded), _median(coded))


def _median(values: Floats) -> float:
    return float(np.median(values)) if len(values) else math.nan


def _mean(scores: Iterable[Score]) -> Score:
    table = np.array(list(scores)).reshape(-1, len(Score._fields))
    defined = (column[~np.isnan(column)] for column in table.T)
    return Score(*(float(column.mean()) if len(column) else math.nan for column in defined))
