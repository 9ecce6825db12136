"""Key moments and scatter peaks (Urruty 5.3), found online from the frames of one stimulus."""

import math
from collections import deque
from statistics import median
from typing import NamedTuple

import numpy as np

from streamgaze.messages import KeyMoment, Message, ScatterPeak

WARM_UP_S = 10.0  # what is low for a video cannot be told from less of it
SMOOTH_S = 0.2  # on each side
LONGEST_GAP_S = 0.3  # of frames under quorum, within one moment
SHORTEST_MOMENT_S = 0.5
SHORTEST_SCATTER_S = 0.2
MEMORY = 20_000  # frames that "for this video" looks back over


class Point(NamedTuple):
    frame: float
    t: float
    gini: float
    bvcea_px2: float
    gini_chance: float
    viewers: float
    x: float
    y: float

    @property
    def dispersion(self) -> float:
        """Gini is upset by a grid line through the crowd, and the ellipse by one stray viewer. Rarely both."""
        return math.sqrt(self.gini / (1 - 1 / self.viewers) * math.sqrt(self.bvcea_px2))


class Finder:
    """Takes accepted frames in order."""

    def __init__(self, stimulus: str, fps: float) -> None:
        self._stimulus, self._fps = stimulus, fps
        self._window: deque[tuple[Point, float]] = deque()
        self._smoothed = 0  # how many of the window have been passed on
        self._history = np.empty(MEMORY)  # a ring
        self._waiting: list[tuple[Point, float]] = []
        self._limits = (0.0, math.inf, 0.0)
        self._seen = self._ids = 0
        self._run: _Run | None = None

    def add(self, point: Point) -> list[Message]:
        messages = self._smooth(point.t - SMOOTH_S - 1e-6)
        self._window.append((point, point.dispersion))
        return messages

    def finish(self) -> list[Message]:
        messages = self._smooth(math.inf)
        if self._waiting:
            self._set_limits()
        return messages + self._judge_waiting() + self._end_run()

    def _smooth(self, before: float) -> list[Message]:
        messages, window = [], self._window
        while self._smoothed < len(window) and (point := window[self._smoothed][0]).t < before:
            while window[0][0].t < point.t - SMOOTH_S - 1e-6:
                window.popleft()
                self._smoothed -= 1
            self._history[self._seen % MEMORY] = value = median([value for _, value in window])
            self._waiting.append((point, value))
            self._smoothed += 1
            self._seen += 1
            if self._seen >= WARM_UP_S * self._fps:
                if (
                    len(self._waiting) > 1
                    or self._seen % max(round(self._fps), min(self._seen, MEMORY) // 20, 1) == 0
                ):
                    self._set_limits()
                messages += self._judge_waiting()
        return messages

    def _set_limits(self) -> None:
        """Low and high are set by the video's range so far, but must also stand out from what is usual in it."""
        ordered = np.sort(self._history[: self._seen])
        least, lower, upper, most = (
            float(ordered[int(share * len(ordered))]) for share in (0.05, 0.25, 0.75, 0.9)
        )
        low, high = (
            min(least + 0.4 * (most - least), 0.8 * upper),
            max(least + 0.85 * (most - least), 1.25 * lower),
        )
        self._limits = (low, high, (high - low) / 4)

    def _judge_waiting(self) -> list[Message]:
        messages, (low, high, slack) = [], self._limits
        for point, value in self._waiting:
            if run := self._run:
                holds = value < low + slack if run.gathered else value > high - 2 * slack
                if not holds or point.t - run.last.t > LONGEST_GAP_S + 1 / self._fps:
                    messages += self._end_run()
            if self._run:
                self._run.add(point, value)
            elif not low <= value <= high:
                self._run = _Run(point, value, value < low)
        self._waiting.clear()
        return messages

    def _end_run(self) -> list[Message]:
        run, self._run = self._run, None
        if not run:
            return []
        onset, offset, peak = run.first.t, run.last.t + 1 / self._fps, run.peak
        if offset - onset < (SHORTEST_MOMENT_S if run.gathered else SHORTEST_SCATTER_S):
            return []
        self._ids += 1
        head = (self._stimulus, self._ids - 1, onset, offset, offset - onset, peak.t, int(peak.frame))
        if not run.gathered:
            return [ScatterPeak(*head, peak.gini, peak.bvcea_px2)]
        chance = None if math.isnan(peak.gini_chance) else peak.gini_chance
        return [KeyMoment(*head, peak.gini, peak.bvcea_px2, chance, peak.x, peak.y)]


class _Run:
    def __init__(self, point: Point, value: float, gathered: bool) -> None:
        self.first = self.last = self.peak = point
        self.gathered, self._extreme = gathered, (value, point.dispersion)

    def add(self, point: Point, value: float) -> None:
        self.last = point
        if ((value, point.dispersion) < self._extreme) == self.gathered:
            self.peak, self._extreme = point, (value, point.dispersion)
