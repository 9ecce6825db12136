"""Join one viewer's consecutive saccades that go the same way (thesis 4.2.2), as they arrive."""

import math
from typing import NamedTuple

from streamgaze.messages import MergedSaccade
from streamgaze.saccades.options import MergerSettings
from streamgaze.screen import Screen


class Stop(NamedTuple):
    """An end of an arrow: when, where on the screen, and where on the stimulus."""

    t: float
    screen: tuple[float, float]
    stimulus: tuple[float, float]


class Merger:
    """Arrows run from one fixation's centre to the next. Each is emitted once nothing can join it."""

    def __init__(self, viewer: str, screen: Screen, settings: MergerSettings) -> None:
        self._viewer, self._screen, self._settings = viewer, screen, settings
        self._latest: Stop | None = None  # where the next arrow starts
        self._chord: tuple[Stop, Stop] | None = None
        self._parts = 0
        self._stimulus = ""
        self._ids = 0

    def add(self, arrival: Stop, departure: Stop, stimulus: str) -> list[MergedSaccade]:
        """Add a fixation that a saccade led to from the one before, or that follows `cut`."""
        merged = []
        if self._latest is not None:
            if self._chord and _turn_deg(*self._chord, self._latest, arrival) < self._settings.max_angle_deg:
                self._chord = (self._chord[0], arrival)
                self._parts += 1
            else:
                merged += self._emit()
                self._chord, self._parts = (self._latest, arrival), 1
        self._latest, self._stimulus = departure, stimulus
        if departure.t - arrival.t >= self._settings.max_fixation_s - 1e-9:
            merged += self._emit()
        return merged

    def cut(self) -> list[MergedSaccade]:
        """Break the chain: at lost data, a seek or the end."""
        self._latest = None
        return self._emit()

    def _emit(self) -> list[MergedSaccade]:
        if self._chord is None:
            return []
        (start, end), self._chord = self._chord, None
        amplitude = math.dist(self._screen.degrees(*start.screen), self._screen.degrees(*end.screen))
        if amplitude < self._settings.min_length_deg or amplitude == 0:
            return []
        self._ids += 1
        segment = (*start.stimulus, *end.stimulus)
        measures = (self._parts, amplitude, direction_deg(*segment), self._stimulus)
        return [MergedSaccade(self._viewer, self._ids - 1, start.t, end.t, *segment, *measures)]


def direction_deg(x0: float, y0: float, x1: float, y1: float) -> float:
    """In (-180, 180], with rightward 0 and upward positive."""
    return math.degrees(math.atan2(y0 - y1, x1 - x0))


def _turn_deg(a: Stop, b: Stop, c: Stop, d: Stop) -> float:
    turn = abs(direction_deg(*a.screen, *b.screen) - direction_deg(*c.screen, *d.screen))
    return min(turn, 360 - turn)
